package detect

// signal is a number that the scorer derives from each reading.
type signal uint8

const (
	level     signal = iota // the value
	tamed                   // the value, clipped at the level's fences so that one spike fades fast
	residual                // the value less the predicted median
	latent                  // the value's normal score under the prediction
	seasonal                // the tamed value less the daily profile
	roughness               // the size of the step from the previous tamed value
	stillness               // the same, but watched on a logarithmic scale as it falls
	repeats                 // the number of equal values in a row
	signals
)

// channel is one side of a signal, averaged exponentially over span readings.
type channel struct {
	signal     signal
	span, sign float32
	// margin is the share by which a peak must beat the record of a series aged typicalAge. It grows
	// with the span, since a slow channel has had fewer chances to set its record.
	margin float32
}

// channels lists upward and downward sides in pairs. Its first two define the tamed signal.
var channels = [...]channel{
	levelUp: {level, 1, 1, 0.12}, levelDown: {level, 1, -1, 0.12},
	residualUp: {residual, 1, 1, 0.2}, {residual, 1, -1, 0.6},
	{latent, 1, 1, 0.1}, {latent, 1, -1, 0.1},
	{tamed, 4, 1, 0.3}, {tamed, 4, -1, 0.3},
	recentUp: {tamed, 16, 1, 0.45}, {tamed, 16, -1, 0.45},
	slowUp: {tamed, 64, 1, 0.7}, {tamed, 64, -1, 0.7},
	briefSeasonUp: {seasonal, 4, 1, 0.3}, {seasonal, 4, -1, 0.3},
	slowSeasonUp: {seasonal, 32, 1, 0.55}, {seasonal, 32, -1, 0.55},
	{roughness, 8, 1, 0.3}, {roughness, 48, 1, 0.5},
	{stillness, 24, -1, 0.5},
	{repeats, 1, 1, 0.3},
}

// The channels that others refer to.
const (
	levelUp       = 0
	levelDown     = 1
	residualUp    = 2
	recentUp      = 8
	slowUp        = 10
	briefSeasonUp = 12
	slowSeasonUp  = 14
)

// side is 0 for the upward channel of a pair and 1 for the downward one.
func (c *channel) side() int {
	if c.sign < 0 {
		return 1
	}
	return 0
}

// follows says whether the channel goes wherever the series' level does.
func (c *channel) follows() bool {
	return c.signal == level || c.signal == tamed || c.signal == seasonal
}
