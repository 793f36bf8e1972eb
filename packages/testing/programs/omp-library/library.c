#pragma omp declare target
const double *remembered;

void scale_row(double *row, int n, double factor) {
#pragma omp parallel for
  for (int i = 0; i < n; ++i) row[i] *= factor;
}

void remember(const double *value) { remembered = value; }

static double square(double x) { return x * x; }
static double halve(double x) { return x / 2; }
double (*operations[])(double) = {square, halve};

double apply(int which, double x) { return operations[which](x); }
#pragma omp end declare target
