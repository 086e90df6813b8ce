#include "cli/paths.h"

#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A regular file, or a name in a directory where there is no file yet. */
typedef struct {
    struct stat node;
    const char *new_name;
} file_identity;

static bool identify(const char *path, int standard_descriptor, file_identity *file) {
    file->new_name = "";
    if (!strcmp(path, "-"))
        return fstat(standard_descriptor, &file->node) == 0 && S_ISREG(file->node.st_mode);
    if (stat(path, &file->node) == 0)
        return S_ISREG(file->node.st_mode);
    const char *slash = strrchr(path, '/');
    file->new_name = slash ? slash + 1 : path;
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    return stat(dirname(copy), &file->node) == 0;
}

passel_status cli_refuse_overwrite(const char *output, const char *other, passel_error *error) {
    file_identity written, kept;
    if (!output || !other || !identify(output, STDOUT_FILENO, &written) ||
        !identify(other, STDIN_FILENO, &kept) || written.node.st_dev != kept.node.st_dev ||
        written.node.st_ino != kept.node.st_ino || strcmp(written.new_name, kept.new_name) != 0)
        return PASSEL_OK;
    snprintf(error->message, sizeof error->message,
             "writing %s would overwrite %s, which is the same file; name another output",
             strcmp(output, "-") ? output : "stdout", cli_input_name(other));
    return error->status = PASSEL_BAD_USAGE;
}

passel_status cli_spare_files(const char *output, const passel_files *files, passel_error *error) {
    for (int64_t k = 0; k < files->count; k++)
        if (cli_refuse_overwrite(output, files->paths[k], error))
            return error->status;
    return PASSEL_OK;
}

passel_status cli_spare_path(const char *path, void *output, passel_error *error) {
    return cli_refuse_overwrite(output, path, error);
}

const char *cli_stdin_among(const passel_files *files) {
    for (int64_t k = 0; k < files->count; k++)
        if (cli_is_dash(files->paths[k]))
            return files->paths[k];
    return NULL;
}

passel_status cli_refuse_shared_stdin(const char *const *inputs, int count, passel_error *error) {
    int readers = 0;
    for (int i = 0; i < count; i++)
        readers += cli_is_dash(inputs[i]);
    if (readers < 2)
        return PASSEL_OK;
    *error = (passel_error){PASSEL_BAD_USAGE, "only one input can come from stdin"};
    return error->status;
}

passel_status cli_check_row_count(const char *path, const char *noun, int64_t count,
                                  const passel_data *data, passel_error *error) {
    int64_t rows = passel_data_shape(data).rows;
    if (!path || count == rows)
        return PASSEL_OK;
    snprintf(error->message, sizeof error->message,
             "%s: %" PRId64 " %s%s, but %s has %" PRId64 " row%s; each row needs one",
             cli_input_name(path), count, noun, cli_plural(count), passel_data_name(data), rows,
             cli_plural(rows));
    return error->status = PASSEL_BAD_DATA;
}

cli_option cli_list_option(bool *listed) {
    return (cli_option){"list", 0, NULL, "DATA names the data files, one on each line",
                        .flag = listed};
}

passel_status cli_make_folder(const char *path, passel_error *error) {
    if (mkdir(path, 0777) == 0 || errno == EEXIST)
        return PASSEL_OK;
    snprintf(error->message, sizeof error->message, "%s: %s", path, strerror(errno));
    return error->status = PASSEL_IO_FAILED;
}

bool cli_is_dash(const char *path) {
    return path && !strcmp(path, "-");
}

const char *cli_input_name(const char *path) {
    return cli_is_dash(path) ? "stdin" : path;
}
