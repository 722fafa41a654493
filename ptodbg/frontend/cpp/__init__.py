"""The reader of C++: clang checks and lowers it, and its unoptimised LLVM IR is read into the program form.

    text      outline, phrases, headers, library, entries    what is given to clang
    build     operators/                                     what an operator's build adds to that
    clang     clang, repairs, cuts                           running it, and going round what it rejects
    IR        llvm, debuginfo, promotion                     what it gives back
    ops       lowering, scalars, objects, calls, tidying     one function, with every call inlined

Nothing is compiled to machine code. Objects are taken apart into frame slots, and a pointer to one is
followed while reading wherever the text settles what it points to.
"""
