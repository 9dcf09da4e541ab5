// The language's keywords, and the macros that the other headers are written with.
#pragma once

#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __host__ __attribute__((host))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ __device__
#define __forceinline__ __inline__ __attribute__((always_inline))
#define __align__(...) __attribute__((aligned(__VA_ARGS__)))
#define __builtin_align__(bytes) __align__(bytes)
#define __launch_bounds__(...)
#define __maxnreg__(count)
#define __grid_constant__
#if __clang_major__ < 15
// Empty, because the C++ library also writes this word inside attributes.
#define __noinline__
#endif

#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 4
#define CUDART_VERSION 12040
#define CUDA_VERSION 12040
#define CUDARTAPI

// With no debug information of their own, these functions' accesses get the line of their caller.
#define CACHESIM_DEVICE __device__ inline __attribute__((always_inline, nodebug))
#define CACHESIM_ANYWHERE __host__ CACHESIM_DEVICE

// Ends the declaration of a function of OpenCL C or of the library. Overloads add a dot and a word.
#define CACHESIM_BUILTIN(name) __asm__("builtin." name)
// Starts the declaration of one whose result depends on its arguments alone.
#define CACHESIM_PURE __host__ __device__ __attribute__((const, nothrow))
// Ends the declaration of a function that no traced kernel may call.
#define CACHESIM_REFUSED(feature) __asm__("refused." feature)

namespace cachesim {

template <class T> struct identity {
  using type = T;
};
// A parameter of this type is converted to `T`, and plays no part in deducing it.
template <class T> using same = typename identity<T>::type;

template <class T, int LANES> using vector = T __attribute__((ext_vector_type(LANES)));

// The type that one instruction moves this many bytes as.
template <int BYTES> struct word_of;
template <> struct word_of<1> : identity<unsigned char> {};
template <> struct word_of<2> : identity<unsigned short> {};
template <> struct word_of<4> : identity<unsigned> {};
template <> struct word_of<8> : identity<unsigned long> {};
template <> struct word_of<16> : identity<vector<int, 4>> {};
template <int BYTES> using word = typename word_of<BYTES>::type;

template <class T> constexpr unsigned alignment() { return alignof(T); }
template <unsigned long BYTES> constexpr unsigned alignment() { return BYTES; }

template <class To, class From> CACHESIM_ANYWHERE To bits_as(const From &value) {
  return __builtin_bit_cast(To, value);
}

// Marks the launch as one in which a thread gave up, and ends that thread.
__device__ __attribute__((noreturn)) void trap() CACHESIM_BUILTIN("trap");
// Stands for the body of a function that did not compile.
__host__ __device__ __attribute__((noreturn)) void dropped(int error) __asm__("dropped");

} // namespace cachesim

// nvcc takes `__shared__ alignas(16) float tile[64]`, where clang allows only its own attributes.
#define alignas(...) __align__(::cachesim::alignment<__VA_ARGS__>())
