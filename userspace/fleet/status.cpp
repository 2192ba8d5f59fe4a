#include "fleet/status.h"
