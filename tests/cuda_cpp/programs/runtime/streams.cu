// Streams, events, callbacks, capture and graphs.
#include <cstdio>
#include <cstdlib>

#define OK(call)                                                               \
  if (cudaError_t error = (call)) {                                            \
    printf("line %d failed with %s\n", __LINE__, cudaGetErrorName(error));     \
    exit(1);                                                                   \
  }

__global__ void append_digit(int* number, int digit) { *number = *number * 10 + digit; }
__global__ void combine(int* numbers) { numbers[0] += 1000 * numbers[1]; }
__global__ void greet(int round) { printf("the kernel of round %d\n", round); }
__global__ void await_host(volatile int* flag) {
  while (*flag == 0) {
  }
}

int *numbers, *pinned;
cudaStream_t one, other;
cudaEvent_t forked, joined;

int take_number() {
  int number;
  OK(cudaMemcpy(&number, numbers, sizeof number, cudaMemcpyDeviceToHost));
  OK(cudaMemset(numbers, 0, 2 * sizeof(int)));
  OK(cudaDeviceSynchronize());
  return number;
}

void CUDART_CB print_number(void* number) { printf("the host function sees %d\n", *(int*)number); }
void CUDART_CB print_status(cudaStream_t stream, cudaError_t status, void*) {
  printf("the callback has its stream: %d, and %s\n", stream == one, cudaGetErrorName(status));
}

void order() {
  cudaEvent_t start, end;
  OK(cudaEventCreate(&start));
  OK(cudaEventCreate(&end));
  append_digit<<<1, 1>>>(numbers, 9);
  take_number();
  *pinned = 0;
  await_host<<<1, 1, 0, one>>>(pinned);
  OK(cudaEventRecord(start, one));
  append_digit<<<1, 1, 0, one>>>(numbers, 1);
  OK(cudaEventRecord(end, one));
  OK(cudaStreamWaitEvent(other, end));
  append_digit<<<1, 1, 0, other>>>(numbers, 2);
  printf("while held: %s, %s\n", cudaGetErrorName(cudaStreamQuery(one)), cudaGetErrorName(cudaEventQuery(end)));
  *(volatile int*)pinned = 1;
  OK(cudaStreamSynchronize(other));
  float milliseconds = -1;
  OK(cudaEventElapsedTime(&milliseconds, start, end));
  printf("released: %s, and time went forwards: %d\n", cudaGetErrorName(cudaStreamQuery(one)), milliseconds >= 0);

  append_digit<<<1, 1>>>(numbers, 3);
  OK(cudaMemcpyAsync(pinned, numbers, sizeof(int), cudaMemcpyDeviceToHost, one));
  OK(cudaLaunchHostFunc(one, print_number, pinned));
  OK(cudaStreamAddCallback(one, print_status, nullptr, 0));
  printf("in order: %d\n", take_number());

  greet<<<1, 1>>>(1);
  printf("the host comes first\n");
  OK(cudaDeviceSynchronize());
  printf("and last\n");
}

cudaGraph_t capture_diamond(int digit) {
  cudaGraph_t graph;
  OK(cudaStreamBeginCapture(one, cudaStreamCaptureModeGlobal));
  OK(cudaMemsetAsync(numbers + 1, 0, sizeof(int), one));
  OK(cudaEventRecord(forked, one));
  OK(cudaStreamWaitEvent(other, forked));
  append_digit<<<1, 1, 0, one>>>(numbers, digit);
  append_digit<<<1, 1, 0, other>>>(numbers + 1, digit + 1);
  OK(cudaEventRecord(joined, other));
  OK(cudaStreamWaitEvent(one, joined));
  combine<<<1, 1, 0, one>>>(numbers);
  OK(cudaStreamEndCapture(one, &graph));
  return graph;
}

void capture() {
  cudaGraph_t graph = capture_diamond(4), changed = capture_diamond(6);
  size_t nodes, roots;
  OK(cudaGraphGetNodes(graph, nullptr, &nodes));
  OK(cudaGraphGetRootNodes(graph, nullptr, &roots));
  printf("%zu nodes, %zu root, and nothing has run: %d\n", nodes, roots, take_number());
  cudaGraphExec_t executable;
  OK(cudaGraphInstantiate(&executable, graph));
  OK(cudaGraphDestroy(graph));
  OK(cudaGraphLaunch(executable, one));
  OK(cudaGraphLaunch(executable, one));
  printf("twice: %d\n", take_number());
  cudaGraphExecUpdateResultInfo outcome;
  OK(cudaGraphExecUpdate(executable, changed, &outcome));
  OK(cudaGraphLaunch(executable, one));
  printf("updated: %d\n", take_number());
  OK(cudaGraphExecDestroy(executable));

  int* scratch;
  OK(cudaStreamBeginCapture(one, cudaStreamCaptureModeGlobal));
  OK(cudaMallocAsync(&scratch, sizeof(int), one));
  OK(cudaMemcpyAsync(scratch, numbers, sizeof(int), cudaMemcpyDeviceToDevice, one));
  append_digit<<<1, 1, 0, one>>>(scratch, 8);
  OK(cudaMemcpyAsync(numbers, scratch, sizeof(int), cudaMemcpyDeviceToDevice, one));
  OK(cudaFreeAsync(scratch, one));
  OK(cudaStreamEndCapture(one, &graph));
  OK(cudaGraphInstantiate(&executable, graph));
  for (int round = 0; round < 3; ++round) OK(cudaGraphLaunch(executable, one));
  printf("with memory of its own: %d\n", take_number());

  OK(cudaStreamBeginCapture(one, cudaStreamCaptureModeGlobal));
  printf("a wait in a capture: %s\n", cudaGetErrorName(cudaStreamSynchronize(one)));
  printf("its end: %s\n", cudaGetErrorName(cudaStreamEndCapture(one, &graph)));
  cudaGetLastError();
  OK(cudaStreamBeginCapture(one, cudaStreamCaptureModeGlobal));
  OK(cudaEventRecord(forked, one));
  OK(cudaStreamWaitEvent(other, forked));
  combine<<<1, 1, 0, other>>>(numbers);
  printf("a loose end: %s\n", cudaGetErrorName(cudaStreamEndCapture(one, &graph)));
  cudaGetLastError();
}

void explicit_nodes() {
  cudaGraph_t graph, outer;
  cudaGraphNode_t fill, launch, copy, call, child;
  int digit = 5;
  void* arguments[] = {&numbers, &digit};
  cudaMemsetParams fill_with = {numbers, 0, 12, sizeof(int), 1, 1};
  cudaKernelNodeParams kernel = {(void*)append_digit, dim3(1), dim3(1), 0, arguments, nullptr};
  cudaHostNodeParams host = {print_number, pinned};
  OK(cudaGraphCreate(&graph, 0));
  OK(cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &fill_with));
  OK(cudaGraphAddKernelNode(&launch, graph, &fill, 1, &kernel));
  OK(cudaGraphAddMemcpyNode1D(&copy, graph, &launch, 1, pinned, numbers, sizeof(int), cudaMemcpyDeviceToHost));
  OK(cudaGraphAddHostNode(&call, graph, &copy, 1, &host));
  digit = 6;
  cudaGraphExec_t executable, nested;
  OK(cudaGraphInstantiate(&executable, graph));
  OK(cudaGraphLaunch(executable, one));
  OK(cudaGraphExecKernelNodeSetParams(executable, launch, &kernel));
  OK(cudaGraphLaunch(executable, one));
  OK(cudaGraphNodeSetEnabled(executable, launch, 0));
  OK(cudaGraphLaunch(executable, one));
  OK(cudaGraphCreate(&outer, 0));
  OK(cudaGraphAddChildGraphNode(&child, outer, nullptr, 0, graph));
  OK(cudaGraphAddKernelNode(&launch, outer, &child, 1, &kernel));
  OK(cudaGraphInstantiate(&nested, outer));
  OK(cudaGraphLaunch(nested, one));
  printf("nested: %d\n", take_number());
}

int main() {
  OK(cudaMalloc(&numbers, 2 * sizeof(int)));
  OK(cudaMemset(numbers, 0, 2 * sizeof(int)));
  OK(cudaMallocHost(&pinned, sizeof(int)));
  OK(cudaStreamCreate(&one));
  OK(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
  OK(cudaEventCreateWithFlags(&forked, cudaEventDisableTiming));
  OK(cudaEventCreateWithFlags(&joined, cudaEventDisableTiming));
  order();
  explicit_nodes();
  capture();
}
