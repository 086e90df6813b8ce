/* The design file, as docs/design.md describes it. */
#ifndef PASSEL_IO_DESIGN_FORMAT_H
#define PASSEL_IO_DESIGN_FORMAT_H

#define DESIGN_FORMAT "passel-design"
enum { DESIGN_VERSION = 1 };

#endif
