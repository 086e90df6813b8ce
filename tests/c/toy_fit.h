/* Training on toys through the public interface. A failure fails the test. */
#ifndef PASSEL_TESTS_TOY_FIT_H
#define PASSEL_TESTS_TOY_FIT_H

#include "toy.h"

enum { TOY_MOST_WEIGHTS = 256 };

/* Deterministic, and about as tight as the reference can check. */
passel_options toy_options(loss_kind loss, double l1_ratio, double c, bool intercept);
/* Up to 152 rows by 14 features, half dense, with labels that suit the loss. */
toy_recipe toy_recipe_for(loss_kind loss, int seed);
/* From 0 to 3, and every seventh is 0. */
void toy_draw_weights(int seed, double weights[TOY_MOST_WEIGHTS]);

passel_model *toy_fit(const toy *made, int threads, const passel_options *options,
                      passel_report *report);
/* Trains, and holds the report against the reference. Returns the true relative error. */
double toy_check_fit(const toy *made, int threads, const passel_options *options,
                     passel_report *report);
void toy_check_converges(toy_recipe recipe, int threads, passel_options options);

#endif
