"""The structs that the host's `Get…TilingInfo` fills, field for field, since they arrive as bytes."""

from __future__ import annotations

import re

from ptodbg.isa.define.declarations import declare
from ptodbg.machine.core import Core

_SOFTMAX = """uint32_t srcM, srcK, srcSize, outMaxM, outMaxK, outMaxSize, splitM, splitK, splitSize, reduceM,
    reduceK, reduceSize, rangeM, tailM, tailSplitSize, tailReduceSize;"""
_BSH = "bLength, sLength, hLength, originalHLength"
_THREE_BUFFERS = """tmpBufSize, oneTmpSize, firstTmpStartPos, secondTmpStartPos, thirdTmpStartPos,
    loopRound"""
_ROUNDS = f"""{_THREE_BUFFERS}, inputRoundSize, inputTailSize, inputTailPos, meanVarRoundSize,
    meanVarTailSize, meanVarTailPos"""
_MOMENTS = f"""inputXSize, meanVarSize, numberOfTmpBuf, meanTmpTensorPos, meanTmpTensorSize,
    varianceTmpTensorPos, varianceTmpTensorSize, {_ROUNDS}, bshCurLength, bsCurLength"""
_PAD_BUFFERS = """tmpBuffer1BlockNum, tmpBuffer1RowNum, tmpBuffer2Offset, widthTiling, widthFractal,
    widthFractalTail"""

_FIELDS = {
    "SoftMaxTiling": _SOFTMAX,
    "LogSoftMaxTiling": _SOFTMAX,
    "LayerNormTiling": f"uint32_t {_BSH}, {_MOMENTS}; float lastDimValueBack;",
    "DeepNormTiling": f"uint32_t {_BSH}, {_MOMENTS}; float lastDimValueBack;",
    "GroupNormTiling": f"""uint32_t n, c, hw, g, d, hwAlignSize, dhwAlignSize, {_MOMENTS};
    float factor; bool smallShape;""",
    "LayerNormSeparateTiling": f"""uint32_t aLength, rLength, halfAddRepeatTimes, rHeadLength;
    float k2Rec, k2RRec; uint32_t inputXSize, meanVarSize, numberOfTmpBuf, varianceTmpTensorPos,
    varianceTmpTensorSize, {_ROUNDS}, arCurLength, aCurLength; float rValueBack;""",
    "RmsNormTiling": f"""uint32_t {_BSH}; float reciprocalOfHLength; uint32_t mainBshLength, mainBsLength,
    mainBsLengthAlign, loopRound, inputTailPos, tailBshLength, tailBsLength;""",
    "BatchNormTiling": f"""uint32_t originalBLength, meanVarSize, meanTmpTensorPos, varianceTmpTensorPos,
    {_THREE_BUFFERS}, inputTailSize, inputTailPos, meanVarTailSize, meanVarTailPos, bshCurLength, shCurLength;
    float firstDimValueBack; uint32_t castHalfRepStride, shCurLengthBlockNum, castHalfOutRepStride;""",
    "LayerNormGradTiling": f"""uint32_t stackBufferSize, {_BSH}, oneCalSize, nohCalSize, loopNum, tailSize,
    nohTailSize, tmpTensorBSHPos, tmpTensorBSHSize, pdVarTensorPos, pdVarTensorSize, pdMeanTensorPos,
    pdMeanTensorSize, x1TensorPos, x1TensorSize, x2TensorPos, x2TensorSize, x3TensorPos, x3TensorSize,
    tmpTensorPos, tmpTensorSize, tmpTensor1Pos, tmpTensor1Size, tmpTensor2Pos, tmpTensor2Size,
    lastDimValueBack, lastDimValueBackMulTwo;""",
    "LayerNormGradBetaTiling": f"""uint32_t stackBufferSize, {_BSH}, bshLength, bsLength, oneCalSize,
    numberOfTmpBuf, loopRound, inputTailSize, inputTailPos, bsTailSize, bshCurLength, bsCurLength,
    gammaTempTensorPos, betaTempTensorPos, inputDyTmpTensorPos, resForGammaTmpTensorPos, reserved;""",
    "UnPadTiling": f"uint32_t srcHeight, srcWidth, {_PAD_BUFFERS};",
    "PadTiling": f"""uint32_t srcHeight, srcWidth, srcOriWidth, widthWithoutLastBlock, blocksPerRow,
    heightTiling, heightFractal, heightFractalTail, mainLoopOffset, tailBlockOffset, {_PAD_BUFFERS},
    widthFractalTailAlingned, brcbTiling, brcbFractal, brcbFractalTail, maxRepeatTimes, brcbTilingRepeatTimes,
    brcbTilingRepeatTimesTail, brcbFractalTailRepeatTimes, brcbFractalTailRepeatTimesTail, reserved;""",
    "TopkTiling": f"""int32_t tmpLocalSize, allDataSize, innerDataSize; uint32_t sortRepeat;
    int32_t mrgSortRepeat, kAlignFourBytes, kAlignTwoBytes, maskOffset, maskVreducev2FourBytes,
    maskVreducev2TwoBytes, mrgSortSrc1offset, mrgSortSrc2offset, mrgSortSrc3offset, mrgSortTwoQueueSrc1Offset,
    mrgFourQueueTailPara1, mrgFourQueueTailPara2, srcIndexOffset; uint32_t copyUbToUbBlockCount;
    int32_t topkMrgSrc1MaskSizeOffset, topkNSmallSrcIndexOffset;
    uint32_t vreduceValMask0, vreduceValMask1, vreduceIdxMask0, vreduceIdxMask1;
    uint16_t {", ".join(f"vreducehalfValMask{n}" for n in range(8))};""",
    "ConfusionTransposeTiling": f"uint32_t {', '.join(f'param{n}' for n in range(18))};",
}
_FIELD = re.compile(r"\w+(?=[,;])")

for _name, _fields in _FIELDS.items():
    _zeroed = _FIELD.sub(r"\g<0> = 0", _fields)
    declare("", f"struct {_name} {{ {_zeroed} }};")
    declare("AscendC", f"using ::{_name};")
    declare("AscendC::tiling", f"using ::{_name};")


def fields_of(tiling: str) -> list[str]:
    """For a record's `ignores`. Those that it does not take only divide up the work and the scratch."""
    return [f"tiling_{field}" for field in _FIELD.findall(_FIELDS[tiling])]


def trust_tiling(core: Core) -> None:
    core.assume(
        f"The way in which its tiling divides {core.step.instruction.op.name} is taken to suit the shape.",
        "Fill the tiling on the host, with the library's own function.",
    )
