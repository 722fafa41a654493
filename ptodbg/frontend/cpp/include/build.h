// What the build of an Ascend C operator adds to its kernel. frontend/cpp/operators/ has what depends on the operator.

#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))
#define TILING_KEY_LIST(...) (__KEY_AMONG(__VA_ARGS__, -1, -1, -1, -1, -1, -1, -1, -1))
#define __KEY_AMONG(a, b, c, d, e, f, g, h, ...) TILING_KEY_IS(a) || TILING_KEY_IS(b) || TILING_KEY_IS(c) \
    || TILING_KEY_IS(d) || TILING_KEY_IS(e) || TILING_KEY_IS(f) || TILING_KEY_IS(g) || TILING_KEY_IS(h)

#define REGISTER_TILING_DEFAULT(Struct) using __DefaultTiling = Struct
#define REGISTER_TILING_FOR_TILINGKEY(condition, Struct)
#define REGISTER_NONE_TILING
#define REGISTER_TILINGDATA_SIZE(Struct, counter)
#define REGISTER_TILING_DATA_CLASS(type, Struct)
#define BEGIN_TILING_DATA_DEF(Struct) struct alignas(8) Struct {
#define TILING_DATA_FIELD_DEF(Type, name) Type name;
#define TILING_DATA_FIELD_DEF_ARR(Type, count, name) Type name[count];
#define TILING_DATA_FIELD_DEF_STRUCT(Type, name) alignas(8) Type name;
#define END_TILING_DATA_DEF };
#define __tiling_data_ptr__ __gm__ const

template <typename T> void __copy_tiling(T& to, const __gm__ void* from) {
    __builtin_memcpy(&to, (const void*)from, sizeof(T));
}
template <typename T> __gm__ T* __tiling_at(const __gm__ void* tiling) { return (__gm__ T*)tiling; }
#define GET_TILING_DATA(name, tiling) GET_TILING_DATA_WITH_STRUCT(__TILING_STRUCT, name, tiling)
#define GET_TILING_DATA_WITH_STRUCT(Struct, name, tiling) \
    Struct name; __copy_tiling(name, __tiling_at<decltype(name)>(tiling));
#define GET_TILING_DATA_MEMBER(Struct, member, name, tiling) \
    decltype(((Struct*)0)->member) name; __copy_tiling(name, &__tiling_at<Struct>(tiling)->member);
#define GET_TILING_DATA_PTR_WITH_STRUCT(Struct, name, tiling) \
    __tiling_data_ptr__ Struct* name = __tiling_at<Struct>(tiling);
#define COPY_TILING_WITH_STRUCT(Struct, from, name) \
    Struct __copy_##name; __copy_tiling(__copy_##name, from); const Struct* name = &__copy_##name;
#define COPY_TILING_WITH_ARRAY(Item, count, from, name) \
    Item __copy_##name[count]; __copy_tiling(__copy_##name, from); const Item(*name)[count] = &__copy_##name;

enum KernelMetaType : uint8_t {
    KERNEL_TYPE_AIV_ONLY, KERNEL_TYPE_AIC_ONLY, KERNEL_TYPE_MIX_AIV_1_0, KERNEL_TYPE_MIX_AIC_1_0,
    KERNEL_TYPE_MIX_AIC_1_1, KERNEL_TYPE_MIX_AIC_1_2, KERNEL_TYPE_AICORE, KERNEL_TYPE_VECTORCORE,
    KERNEL_TYPE_MIX_AICORE, KERNEL_TYPE_MIX_VECTOR_CORE, KERNEL_TYPE_MAX
};
#define __PASTED(a, b) a##b
#define __KEPT(stem, count) [[gnu::used]] static constexpr uint8_t __PASTED(stem, count)
#define KERNEL_TASK_TYPE_DEFAULT(type) __KEPT(__task_type_default, __COUNTER__) = type;
#define KERNEL_TASK_TYPE(key, type) \
    __KEPT(__task_type_of_key, __COUNTER__) = TILING_KEY_IS(key) ? type : KERNEL_TYPE_MAX;
#define ENABLE_DETERMINISTIC()
#define __kfc_workspace__

// A release build compiles none of these.
#define KERNEL_LOG(...)
#define KERNEL_LOG_INTERNAL(...)
#define ASCENDC_ASSERT(...)
#define ASCENDC_DEBUG_ASSERT(...)
#define ASCENDC_DEBUG_WARNING(...)
#define ASSERT(...)
#define DEBUG_CODE(...)

#define ASSERT_MSG(condition, ...) _Assert(condition)

// These tell the build which instances of a kernel template to make. Here the entry names one.
#define ASCENDC_TPL_ARGS_DECL(...)
#define ASCENDC_TPL_ARGS_SEL(...)
#define ASCENDC_TPL_SEL(...)
#define ASCENDC_TPL_AIV_ONLY 0
#define ASCENDC_TPL_AIC_ONLY 1
#define ASCENDC_TPL_MIX_AIV_1_0 4
#define ASCENDC_TPL_MIX_AIC_1_0 5
#define ASCENDC_TPL_MIX_AIC_1_1 6
#define ASCENDC_TPL_MIX_AIC_1_2 7
#define ASCENDC_TPL_AICORE 8
#define ASCENDC_TPL_VECTORCORE 9
#define ASCENDC_TPL_MIX_AICORE 10
#define ASCENDC_TPL_MIX_VECTOR_CORE 11

#define __TYPES_FROM_IDS
template <int id> struct TypeFromId { using type = void; };
    __TYPES_FROM_IDS

struct __Workspace { static inline __gm__ uint8_t* system = nullptr; };

namespace AscendC {
constexpr size_t RESERVED_WORKSPACE = 16 * 1024 * 1024;
void SetSysWorkspaceForce(GM_ADDR workspace) { __Workspace::system = workspace; }
void SetSysWorkspace(GM_ADDR workspace) { if (!__Workspace::system) __Workspace::system = workspace; }
GM_ADDR GetUserWorkspace(GM_ADDR workspace) {
    return (__Workspace::system ? __Workspace::system : workspace) + RESERVED_WORKSPACE;
}
}  // namespace
GM_ADDR GetSysWorkSpacePtr() { return __Workspace::system; }
