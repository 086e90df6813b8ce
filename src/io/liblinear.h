/* LIBLINEAR's model format, as docs/liblinear.md describes it. */
#ifndef PASSEL_IO_LIBLINEAR_H
#define PASSEL_IO_LIBLINEAR_H

#include "io/model.h"
#include "io/source.h"

typedef enum {
    ONE_VS_REST,     /* two classes have one column */
    COLUMN_BY_CLASS, /* two classes have two, of which the first decides */
    REGRESSION,
    ONE_CLASS, /* 1 where w.x is above rho, else -1 */
} liblinear_shape;

typedef struct {
    const char *name;
    liblinear_shape shape;
    loss_kind loss; /* Passel's nearest */
    bool l1;
} liblinear_solver;

/* A model is exported under the first that suits it. */
static const liblinear_solver LIBLINEAR_SOLVERS[] = {
    {"L1R_LR", ONE_VS_REST, LOSS_LOGISTIC, true},
    {"L1R_L2LOSS_SVC", ONE_VS_REST, LOSS_SQUARED_HINGE, true},
    {"L2R_LR", ONE_VS_REST, LOSS_LOGISTIC},
    {"L2R_L2LOSS_SVC", ONE_VS_REST, LOSS_SQUARED_HINGE},
    {"L2R_L1LOSS_SVC_DUAL", ONE_VS_REST, LOSS_HINGE},
    {"L2R_L2LOSS_SVR", REGRESSION, LOSS_SQUARED},
    {"L2R_LR_DUAL", ONE_VS_REST, LOSS_LOGISTIC},
    {"L2R_L2LOSS_SVC_DUAL", ONE_VS_REST, LOSS_SQUARED_HINGE},
    {"MCSVM_CS", COLUMN_BY_CLASS, LOSS_HINGE},
    {"L2R_L2LOSS_SVR_DUAL", REGRESSION, LOSS_SQUARED},
    {"L2R_L1LOSS_SVR_DUAL", REGRESSION, LOSS_SQUARED},
    {"ONECLASS_SVM", ONE_CLASS, LOSS_HINGE},
};

passel_status liblinear_read(source *input, passel_model **model, passel_error *error);

#endif
