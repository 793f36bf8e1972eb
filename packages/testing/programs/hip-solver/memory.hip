#include "../hip-memory/library.hip"
