package infer

import (
	"math"
	"math/big"
	"sync"
)

// farthestPower keeps every term of shortestDouble clear of overflow and underflow.
const farthestPower = 250

// powersOfTen has each as the sum of two doubles, from 10^-farthestPower on.
var powersOfTen = sync.OnceValue(func() *[2*farthestPower + 1][2]float64 {
	var powers [2*farthestPower + 1][2]float64
	ten := big.NewFloat(10)
	up, down := big.NewFloat(1).SetPrec(192), big.NewFloat(1).SetPrec(192)
	split := func(exact *big.Float) [2]float64 {
		high, _ := exact.Float64()
		low, _ := new(big.Float).Sub(exact, big.NewFloat(high)).Float64()
		return [2]float64{high, low}
	}
	for n := range farthestPower + 1 {
		powers[farthestPower+n], powers[farthestPower-n] = split(up), split(down)
		up.Mul(up, ten)
		down.Quo(down, ten)
	}
	return &powers
})

// shortestDouble converts digits × 10^exponent, and reports whether those are sure to be the digits of the
// result's shortest spelling. It works to about 100 bits, and gives up on what is too close to call.
func shortestDouble(digits uint64, exponent int) (float64, bool) {
	const alwaysKept, neverKept, margin, exponentBits = 1e15, 1e17, 1e-9, 0x7ff << 52
	if digits >= neverKept || exponent < -farthestPower || exponent > farthestPower {
		return 0, false
	}
	if digits == 0 {
		return 0, true
	}
	power := &powersOfTen()[farthestPower+exponent]
	high := float64(int64(digits))
	product := float64(high * power[0])
	rest := math.FMA(high, power[0], -product) + high*power[1] + float64(int64(digits)-int64(high))*power[0]
	value := product + rest
	// The decimal is so far above the double, which stands for all within reach of it.
	above, reach := product-value+rest, math.Float64frombits(math.Float64bits(value)&exponentBits)*0x1p-53
	distance, rounded := math.Abs(above)*(1+margin), reach
	if math.Float64bits(value)<<12 == 0 { // the doubles below a power of two lie closer
		rounded /= 2
	}
	if digits < alwaysKept {
		return value, distance < rounded
	}
	// No other decimal of this length may be nearer, and no shorter one within reach.
	last, beyond := float64(int64(digits%10))*power[0], reach*(1+margin)
	return value, distance < rounded && distance < power[0]/2 && last-above > beyond && 10*power[0]-last+above > beyond
}
