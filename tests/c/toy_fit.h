/* Training on toys through the public interface. A failure fails the test. */
#ifndef PASSEL_TESTS_TOY_FIT_H
#define PASSEL_TESTS_TOY_FIT_H

#include "toy.h"

passel_model *toy_fit(const toy *made, int threads, const passel_options *options,
                      passel_report *report);
/* Trains, and holds the report against the reference. Returns the true relative error. */
double toy_check_fit(const toy *made, int threads, const passel_options *options,
                     passel_report *report);
void toy_check_converges(toy_recipe recipe, int threads, passel_options options);

#endif
