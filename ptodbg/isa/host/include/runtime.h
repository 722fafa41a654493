// Stands for simpler's header of this name.
#include "pto_orchestration_api.h"
