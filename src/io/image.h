/* A file's bytes in memory, which stay as they are whatever becomes of the file.
 *
 * A mapping survives the file's removal or replacement by a rename, but not a write or a cut in
 * place. So it is kept only under a lease: the kernel then holds any writer back until a guard
 * thread has put a private copy at the same addresses. Without a lease the copy is made at once. */
#ifndef PASSEL_IO_IMAGE_H
#define PASSEL_IO_IMAGE_H

#include "base/numbers.h"
#include "io/source.h"
#include "numa/team.h"

typedef struct file_image file_image;

/* These return 0, or a failure as in source.h. Close the image either way. */

/* Of a seekable source. Only the `wanted` bytes, and BUFFER_SLACK after them, may be read. */
int image_map(const team *workers, const source *input, const span *wanted, int count,
              file_image **result);
/* Of the next bytes of any source, which become `wanted`. Memory is taken only as they come. */
int image_read(source *input, span wanted, file_image **result);
/* On any thread. Brings bytes from the disk, where a plain read would meet a fault as SIGBUS. */
int image_fetch(const file_image *image, span range);

const char *image_bytes(const file_image *image);
/* Fails if a writer came, and the copy failed or was late. Takes NULL. */
passel_status image_status(const file_image *image, const char *name, passel_error *error);
void image_close(file_image *image);

#endif
