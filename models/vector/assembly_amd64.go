package vector

import "golang.org/x/sys/cpu"

// supported lists the instruction sets of this CPU, best first.
func supported() []*instructionSet {
	var sets []*instructionSet
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		if cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ {
			sets = append(sets, avx512())
		}
		sets = append(sets, avx2())
	}
	return append(sets, portable)
}

func avx512() *instructionSet {
	set := &instructionSet{name: "AVX-512", product: productAVX512, piecewise: piecewiseAVX512, transpose: transposeAVX2}
	set.dense = append(set.dense, dense1AVX512, dense2AVX512, dense3AVX512)
	set.apply = [opCount]applyKernel{
		Copy: copyAVX512, Add: addAVX512, Sub: subAVX512, Mul: mulAVX512, Div: divAVX512,
		MulAdd: mulAddAVX512, Distance: distanceAVX512, Clamp: clampAVX512, IfGreater: ifGreaterAVX512,
		Sqrt: sqrtAVX512, Exp: expAVX512, Log: logAVX512, Softsign: softsignAVX512, Asinh: asinhAVX512,
		Tanh: tanhAVX512, Wave: waveAVX512, SubMul: subMulAVX512, Dot: dotAVX512, Misfit: misfitAVX512, SumIfGreater: sumIfGreaterAVX512,
	}
	return set
}

func avx2() *instructionSet {
	set := &instructionSet{name: "AVX2", product: productAVX2, piecewise: piecewiseAVX2, transpose: transposeAVX2}
	set.dense = append(set.dense, dense1AVX2)
	set.apply = [opCount]applyKernel{
		Copy: copyAVX2, Add: addAVX2, Sub: subAVX2, Mul: mulAVX2, Div: divAVX2,
		MulAdd: mulAddAVX2, Distance: distanceAVX2, Clamp: clampAVX2, IfGreater: ifGreaterAVX2,
		Sqrt: sqrtAVX2, Exp: expAVX2, Log: logAVX2, Softsign: softsignAVX2, Asinh: asinhAVX2,
		Tanh: tanhAVX2, Wave: waveAVX2, SubMul: subMulAVX2, Dot: dotAVX2, Misfit: misfitAVX2, SumIfGreater: sumIfGreaterAVX2,
	}
	return set
}
