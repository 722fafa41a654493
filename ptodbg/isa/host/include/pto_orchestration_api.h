// Stands for simpler's header of this name. The modules of ptodbg/isa/host declare what it names.
#pragma once

namespace simpler {}
using namespace simpler;
namespace std { template <typename T> using vector = simpler::__Vector<T>; }
constexpr DepFlags operator|(DepFlags a, DepFlags b) { return DepFlags(uint8_t(a) | uint8_t(b)); }

#define PTO2_SCOPE(...) if (PTO2ScopeGuard __scope{__VA_ARGS__}; true)
#define __PTO2_JOIN(a, b) a##b
#define __PTO2_NAME(number) __PTO2_JOIN(__scope, number)
#define PTO2_SCOPE_GUARD(...) PTO2ScopeGuard __PTO2_NAME(__COUNTER__){__VA_ARGS__}

#define MAX_TENSOR_ARGS 32
#define MAX_SCALAR_ARGS 16
#define CORE_MAX_TENSOR_ARGS MAX_TENSOR_ARGS
#define CORE_MAX_SCALAR_ARGS MAX_SCALAR_ARGS
#define PTO2_ERROR_NONE 0
#define PTO2_ERROR_INVALID_ARGS 5
#define PTO2_ERROR_EXPLICIT_ORCH_FATAL 9
#define rt_report_fatal(code, format, ...) _rt_report_fatal(code, format)
#define always_assert(condition) _Assert(bool(condition))
#define debug_assert(condition) _Assert(bool(condition))

// The device's log is not modelled.
#define LOG_ERROR(...) ((void)0)
#define LOG_WARN(...) ((void)0)
#define LOG_TIMING(...) ((void)0)
#define LOG_INFO(...) ((void)0)
#define LOG_DEBUG(...) ((void)0)
