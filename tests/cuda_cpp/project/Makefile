NVCC = nvcc
FLAGS = -O2 -arch=sm_90 -I/usr/local/cuda/include

app: main.cpp devices.c libparts.a
	$(NVCC) $(FLAGS) main.cpp devices.c -L. -lparts -L/usr/local/cuda/lib64 -lcuda -lcublas -lcurand -o $@

libparts.a: one/part.o two/part.o
	$(NVCC) -lib $^ -o $@

%/part.o: %/part.cu
	cd $* && $(NVCC) $(FLAGS) -dc part.cu
