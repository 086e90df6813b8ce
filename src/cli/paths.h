#ifndef PASSEL_CLI_PATHS_H
#define PASSEL_CLI_PATHS_H

#include "cli/cli.h"

/* PASSEL_BAD_USAGE if writing `output` would replace `other`, an input or another output of the
 * command, under any of its names. Either may be NULL. An `other` of "-" is stdin. */
passel_status cli_refuse_overwrite(const char *output, const char *other, passel_error *error);
/* The same for each path of `files`, though not for those that they list. */
passel_status cli_spare_files(const char *output, const passel_files *files, passel_error *error);
/* The same as a passel_path_check, whose context is the output. */
passel_status cli_spare_path(const char *path, void *output, passel_error *error);
/* For a list of inputs: "-" if stdin is among the files, and otherwise NULL. */
const char *cli_stdin_among(const passel_files *files);
/* PASSEL_BAD_USAGE if two of the inputs are stdin. Any may be NULL. */
passel_status cli_refuse_shared_stdin(const char *const *inputs, int count, passel_error *error);
/* Refuses the file at `path` unless it had one `noun` for each row. A `path` of NULL passes. */
passel_status cli_check_row_count(const char *path, const char *noun, int64_t count,
                                  const passel_data *data, passel_error *error);
cli_option cli_list_option(bool *listed);
/* Unless it is there already. */
passel_status cli_make_folder(const char *path, passel_error *error);
bool cli_is_dash(const char *path);
/* What messages call the input at `path`. */
const char *cli_input_name(const char *path);

#endif
