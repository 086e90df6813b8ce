# From the overview and each command's help to a completion script for bash.

# A meaning that starts with a list, such as "hop (default), unicast or broadcast", gives choices.
function choices_in(meaning) {
    gsub(/ \([^)]*\)/, "", meaning)
    if (!match(meaning, /^[a-z0-9+-]+(, [a-z0-9+-]+)*,? or [a-z0-9+-]+/))
        return ""
    meaning = substr(meaning, 1, RLENGTH)
    gsub(/,| or/, "", meaning)
    return meaning
}

/^Usage: / && NR > 1 { command = $3; commands = commands " " command }

/^  (-., |    )--/ {
    match($0, /--[a-z0-9-]+/)
    option = substr($0, RSTART, RLENGTH)
    options[command] = options[command] " " option
    choices = match($0, /=[^ ]+  +/) ? choices_in(substr($0, RSTART + RLENGTH)) : ""
    if (choices)
        cases = cases "    '" command " " option "') words='" choices "' ;;\n"
}

END {
    print "# Completion for " version ", made from its --help."
    print "_passel() {"
    print "    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} words="
    print "    # Bash splits --option=value in three."
    print "    [[ $word == = ]] && word="
    print "    [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD - 2]}"
    print "    case \"${COMP_WORDS[1]} $before\" in"
    printf "%s", cases
    print "    esac"
    print "    [[ $word == -* ]] && case ${COMP_WORDS[1]} in"
    count = split(commands, names, " ")
    for (i = 1; i <= count; i++)
        print "    " names[i] ") words='" substr(options[names[i]], 2) "' ;;"
    print "    esac"
    print "    ((COMP_CWORD == 1)) && words='" substr(commands, 2) " --help --version'"
    print "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")"
    print "}"
    print "complete -o default -F _passel passel"
}
