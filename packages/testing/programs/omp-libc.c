// Stands in for the GPU C library, which the OpenMP device runtime names for its debug output.
void *stdout;

int rpc_fprintf(void *stream, const char *format, void *arguments, unsigned long size) { return 0; }
