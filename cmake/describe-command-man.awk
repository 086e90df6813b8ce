# From the overview and each command's help to passel.1.
function escaped(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    return "\\&" text
}

function end_example() {
    if (in_example)
        print ".EE\n.RE"
    in_example = 0
}

# An indented line: a term, then two or more spaces, then what it means.
function print_term(line) {
    sub(/^ +/, "", line)
    match(line, /  +/)
    print ".TP\n\\fB" escaped(RSTART ? substr(line, 1, RSTART - 1) : line) "\\fR"
    if (RSTART)
        print escaped(substr(line, RSTART + RLENGTH))
}

NR == 1 {
    synopsis = substr($0, length("Usage: ") + 1)
    getline
    print ".TH PASSEL 1 \"\" \"" version "\" \"User Commands\""
    print ".SH NAME\npassel \\- " tolower(substr($0, 1, 1)) substr($0, 2, length($0) - 2)
    print ".SH SYNOPSIS\n.B " escaped(synopsis) "\n.SH DESCRIPTION\n.nh\n.ad l"
    next
}
/^Usage: / {
    end_example()
    print ".SH PASSEL " toupper($3) "\n.B " escaped(substr($0, length("Usage: ") + 1))
    next
}
/^$/ || /^ +(-\?, --help|--usage|-V, --version) / { next }
/^Examples?:/ { print ".PP\n" $0 "\n.RS\n.EX"; in_example = 1; next }
in_example && /^  / { print escaped(substr($0, 3)); next }
# The meaning of an option that was too long to share its line.
/^          +[^ -]/ { sub(/^ +/, ""); print escaped($0); next }
/^  / { print_term($0); next }
{ end_example(); print ".PP\n" escaped($0) }

END {
    end_example()
    print ".SH SEE ALSO\nThe manual is in\n.I share/doc/passel\nunder the same prefix."
}
