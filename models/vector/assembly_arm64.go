package vector

// supported lists the instruction sets of this CPU, best first. Every arm64 CPU has NEON.
func supported() []*instructionSet {
	set := &instructionSet{name: "NEON", product: productNEON, piecewise: piecewiseNEON, transpose: transposeNEON}
	set.dense = append(set.dense, dense1NEON)
	set.apply = [opCount]applyKernel{
		Copy: copyNEON, Add: addNEON, Sub: subNEON, Mul: mulNEON, Div: divNEON,
		MulAdd: mulAddNEON, Distance: distanceNEON, Clamp: clampNEON, IfGreater: ifGreaterNEON,
		Sqrt: sqrtNEON, Exp: expNEON, Log: logNEON, Softsign: softsignNEON, Asinh: asinhNEON,
		Tanh: tanhNEON, Wave: waveNEON, SubMul: subMulNEON, Dot: dotNEON, Misfit: misfitNEON, SumIfGreater: sumIfGreaterNEON,
	}
	return []*instructionSet{set, portable}
}
