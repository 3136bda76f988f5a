// Runs the kernel of norms.py without lanewise, and prints "20 40 60":
//
//   lanewise emit norms.py --target opencl -o generated
//   cc -Igenerated main.c -lOpenCL -o norms && ./norms generated/norms.cl
#define CL_TARGET_OPENCL_VERSION 120
#include <stdio.h>
#include <stdlib.h>

#include "norms.cl"

enum { kRows = 3, kColumns = 400 };

static void check(cl_int status) {
  if (status == CL_SUCCESS) return;
  fprintf(stderr, "OpenCL failed with error %d\n", status);
  exit(1);
}

int main(int count, char** arguments) {
  static char text[1 << 16];
  FILE* file = count == 2 ? fopen(arguments[1], "r") : NULL;
  if (file == NULL || fread(text, 1, sizeof text - 1, file) == 0) {
    fprintf(stderr, "give the path of norms.cl\n");
    return 2;
  }
  fclose(file);

  cl_platform_id platform;
  cl_device_id device;
  check(clGetPlatformIDs(1, &platform, NULL));
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  const char* source = text;
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  check(clBuildProgram(program, 1, &device, "", NULL, NULL));

  float values[kRows][kColumns], results[kRows];
  for (int row = 0; row < kRows; ++row) {
    for (int column = 0; column < kColumns; ++column) values[row][column] = (float)(row + 1);
  }
  cl_mem matrix = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
  cl_mem norms = clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof results, NULL, NULL);
  const size_t blocks[3] = {kRows, 1, 1}, threads[3] = {128, 1, 1};
  check(launch_row_norms(queue, program, blocks, threads, matrix, kRows, kColumns, norms, kRows));
  check(clEnqueueReadBuffer(queue, norms, CL_TRUE, 0, sizeof results, results, 0, NULL, NULL));
  printf("%g %g %g\n", results[0], results[1], results[2]);
}
