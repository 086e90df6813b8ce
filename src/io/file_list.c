/* A file that names data files, one on each line. */
#include "io/file_list.h"

#include "base/limits.h"
#include "io/tokens.h"
#include "io/whole_text.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

static const char BLANKS[] = " \t";

/* Appends the path on a line, if there is one. */
static bool add_line(file_list *list, const char *folder, char *line, int64_t number) {
    line += strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) ? 0 : strlen(BYTE_ORDER_MARK);
    line += strspn(line, BLANKS);
    for (char *end = strchr(line, 0); end > line && strchr(BLANKS, end[-1]);)
        *--end = 0;
    if (!*line || *line == '#')
        return true;
    bool as_written = *line == '/' || (!strcmp(folder, ".") && strcmp(line, "-") != 0);
    size_t size = strlen(folder) + strlen(line) + 2;
    char *path = ARENA_ARRAY(&list->memory, char, (int64_t)size);
    if (!path || !BUFFER_RESERVE(&list->entries, listed_file, list->count + 1))
        return false;
    snprintf(path, size, "%s%s%s", as_written ? "" : folder, as_written ? "" : "/", line);
    ((listed_file *)list->entries.data)[list->count++] = (listed_file){path, number};
    return true;
}

passel_status file_list_read(const char *path, file_list *list, passel_error *error) {
    whole_text text;
    passel_status status = whole_text_read(&text, path, "list of files", MAX_LIST_MIB, error);
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    const char *folder = strncmp(path, "/dev/fd/", strlen("/dev/fd/")) ? dirname(copy) : ".";
    int64_t number = 0;
    for (char *line = text.begin, *next; !status && *line; line = next) {
        char *end = line + strcspn(line, "\r\n");
        next = end + 1 + !strncmp(end, "\r\n", 2);
        *end = 0;
        if (!add_line(list, folder, line, ++number))
            status = FAIL_NO_MEMORY(error);
    }
    buffer_release(&text.memory);
    if (!status && list->count == 0)
        return FAIL_AT(error, source_name(path), 1, "%s", "the list names no files");
    return status;
}

void file_list_release(file_list *list) {
    buffer_release(&list->entries);
    arena_release(&list->memory);
}
