#define VECTOR_BYTES 64
#define IS_SINGLE 0
#define IS_COMPLEX 0
#include "dense/variant.h"
