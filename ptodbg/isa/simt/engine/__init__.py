"""One instruction for all the active threads of a block at once.

values      what each thread holds, and the setting of it under the mask
access      the memory that each thread reaches
forms       the ops whose scalar records cannot take arrays, as threads run them
assembler   control flow, and the mask around every other instruction
"""
