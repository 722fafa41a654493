// PTO's flags, barriers, events and block indices.

void set_flag(pipe_t source, pipe_t destination, int id) { __op("pto.set_flag", source, destination, id); }
void wait_flag(pipe_t source, pipe_t destination, int id) { __op("pto.wait_flag", source, destination, id); }
void pipe_barrier(pipe_t pipe) { __op("pto.barrier", pipe); }

int64_t get_block_idx() { return __op<int64_t>("pto.get_block_idx"); }
int64_t get_block_num() { return __op<int64_t>("pto.get_block_num"); }
int64_t get_subblockid() { return __op<int64_t>("pto.get_subblock_idx"); }
int64_t get_subblockdim() { return __op<int64_t>("pto.get_subblock_num"); }
struct __BlockIndex { operator int64_t() const { return __op<int64_t>("pto.get_block_idx"); } };
struct __BlockCount { operator int64_t() const { return __op<int64_t>("pto.get_block_num"); } };
constexpr __BlockIndex block_idx = {};
constexpr __BlockCount block_num = {};

namespace pto {
// Pipe by pipe, in the order that __pipe_of goes through them.
enum class Op {
    MGATHER_VEC, MSCATTER, TABS, TADD, TADDDEQRELU, TADDRELUCONV, TADDS, TAND, TANDS, TAXPY, TCMP, TCMPS,
    TCOLARGMAX, TCOLARGMIN, TCOLEXPAND, TCOLEXPANDADD, TCOLEXPANDDIV, TCOLEXPANDEXPDIF, TCOLEXPANDMAX,
    TCOLEXPANDMIN, TCOLEXPANDMUL, TCOLEXPANDSUB, TCOLMAX, TCOLMIN, TCOLPROD, TCOLSUM, TCONCAT, TCVT,
    TDEINTERLEAVE, TDEQUANT, TDIV, TDIVS, TEXP, TEXPANDS, TFILLPAD_VEC, TFMOD, TFMODS, TFUSEDMULADD,
    TFUSEDMULADDRELU, TGATHER, TGATHERB, THISTOGRAM, TINTERLEAVE, TLOG, TLRELU, TMAX, TMAXS, TMIN, TMINS,
    TMOV_V2V, TMRGSORT, TMUL, TMULADDDST, TMULS, TNEG, TNOT, TOR, TORS, TPAIRREDUCESUM, TPARTADD, TPARTARGMAX,
    TPARTARGMIN, TPARTMAX, TPARTMIN, TPARTMUL, TPOW, TPOWS, TPRELU, TQUANT, TRANDOM, TRECIP, TRELU, TREM,
    TREMS, TROWARGMAX, TROWARGMIN, TROWEXPAND, TROWEXPANDADD, TROWEXPANDDIV, TROWEXPANDEXPDIF, TROWEXPANDMAX,
    TROWEXPANDMIN, TROWEXPANDMUL, TROWEXPANDSUB, TROWMAX, TROWMIN, TROWPROD, TROWSUM, TRSQRT, TSCATTER, TSEL,
    TSELS, TSHL, TSHLS, TSHR, TSHRS, TSORT32, TSQRT, TSUB, TSUBRELU, TSUBRELUCONV, TSUBS, TTRANS, TTRI, TXOR,
    TXORS, VECTOR,
    SCALAR, SETFMATRIX, SET_IMG2COL_PADDING, SET_IMG2COL_RPT, TCI, TRESHAPE,
    MGATHER_MAT, TEXPANDS_MAT, TFILLPAD_MAT, TLOAD, TPREFETCH,
    TSTORE_MAT, TSTORE_VEC,
    TEXTRACT_M2LR, TIMG2COL, TMOV_M2B, TMOV_M2L, TMOV_M2R,
    TGEMV, TMATMUL,
    TEXTRACT_A2M, TEXTRACT_V2M, TINSERT_A2M, TMOV_A2M, TMOV_A2V, TMOV_M2S, TMOV_V2M, TSTORE_ACC,
};

constexpr pipe_t __pipe_of(Op op) {
    if (op < Op::SCALAR) return PIPE_V;
    if (op < Op::MGATHER_MAT) return PIPE_S;
    if (op < Op::TSTORE_MAT) return PIPE_MTE2;
    if (op < Op::TEXTRACT_M2LR) return PIPE_MTE3;
    if (op < Op::TGEMV) return PIPE_MTE1;
    if (op < Op::TEXTRACT_A2M) return PIPE_M;
    return PIPE_FIX;
}

struct RecordEvent {};

template <Op SrcOp, Op DstOp, bool AutoToken = true, event_t EventID = EVENT_ID0> struct Event {
    static constexpr pipe_t srcPipe = __pipe_of(SrcOp), dstPipe = __pipe_of(DstOp);
    static constexpr bool IsCrossCore = SrcOp == Op::TMOV_A2V ? !__is_a2a3 || dstPipe == PIPE_V
        : (SrcOp == Op::TMOV_V2M || SrcOp == Op::TEXTRACT_V2M) && (!__is_a2a3 || dstPipe == PIPE_MTE1);
    static constexpr bool __is_event = true;
    int token = __token();

    Event() {}
    Event(RecordEvent) { Record(); }
    Event& operator=(RecordEvent) { Record(); return *this; }
    Event& InitAddr(uint64_t) { return *this; }
    template <int Id = -1> void Init() { Record<Id>(); }
    template <int Id = -1> void Record() {
        static_assert(!IsCrossCore || Id >= 0, "an Event between cores needs an id, as in Record<1>()");
        if constexpr (IsCrossCore) __op("pto.set_intra_block", srcPipe, Id);
        else if constexpr (srcPipe != dstPipe) __op("pto.set_flag", srcPipe, dstPipe, token);
    }
    template <int Id = -1> void Wait() {
        static_assert(!IsCrossCore || Id >= 0, "an Event between cores needs an id, as in Wait<1>()");
        if constexpr (IsCrossCore) __op("pto.wait_intra_block", srcPipe, Id);
        else if constexpr (srcPipe != dstPipe) __op("pto.wait_flag", srcPipe, dstPipe, token);
        else if constexpr (__is_a2a3 || srcPipe == PIPE_MTE2 || srcPipe == PIPE_MTE3) __op("pto.barrier", srcPipe);
    }
    static int __token() {
        static_assert(!IsCrossCore || !AutoToken, "an Event between cores has AutoToken = false");
        if constexpr (IsCrossCore && !__is_a2a3) __unmodelled("an Event between a cube core and a vector core on a5");
        if constexpr (AutoToken) return __op<int>("cpp.next_event_id", srcPipe, dstPipe);
        else return EventID;
    }
};

template <typename... Events> void WaitAllEvents(Events&... events) { (events.Wait(), ...); }
template <typename... Events> void TSYNC(Events&... events) { (events.Wait(), ...); }
template <Op OpCode> void TSYNC() {
    constexpr pipe_t pipe = __pipe_of(OpCode);
    static_assert(__is_a2a3 || pipe == PIPE_MTE2 || pipe == PIPE_MTE3, "a5 has TSYNC<Op> only for MTE2 and MTE3");
    pipe_barrier(pipe);
}

// An enumerator goes to an instruction by its first name.
enum class SyncAllMode { hard, soft, Hard = 0, Soft };
enum class SyncCoreType { aiv_only, aic_only, mix, AIVOnly = 0, AICOnly, Mix };
template <SyncCoreType Cores = SyncCoreType::AIVOnly> void SYNCALL() { __op("pto.syncall", SyncAllMode::Hard, Cores); }
template <SyncAllMode Mode, SyncCoreType Cores = SyncCoreType::AIVOnly, typename Global>
void SYNCALL(Global& workspace, int32_t usedCores = 0) {
    if constexpr (Mode == SyncAllMode::Hard) SYNCALL<Cores>();
    else __op("pto.syncall", workspace.data(), usedCores, Mode, Cores);
}

template <pipe_t Source, pipe_t Destination> void PtoSetWaitFlag(event_t set = EVENT_ID0, event_t wait = EVENT_ID0) {
    set_flag(Source, Destination, set);
    wait_flag(Source, Destination, wait);
}
}  // namespace
