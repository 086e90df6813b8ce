#include <stdlib.h>
#include <stdio.h>
#define TUNE(name, fallback) ({ static double v_; static int s_; if (!s_) { char *t_ = getenv(name); v_ = t_ ? atof(t_) : (fallback); s_ = 1; } v_; })
#define TRACE(...) do { if (TUNE("V", 0) > 0) fprintf(stderr, __VA_ARGS__); } while (0)
