package prior

import "math"

// Link says how a lead's normal score depends on the scores of the other leads. Each score is a share of one persistent
// process, plus noise of its own. The zero value is halfway between independent errors and a random walk's.
type Link struct {
	// Share is the log odds of the loading on that process.
	Share float32
	// Fading is the log of how fast the process forgets, where a random walk's errors have 0.
	Fading float32
}

// Loading is the score's correlation with the process.
func (l Link) Loading() float64 { return 1 / (1 + math.Exp(-float64(l.Share))) }

// Scaled multiplies the odds of the share of the score's variance that comes from the process.
func (l Link) Scaled(factor float64) Link {
	const most = 1 - 1e-9
	share := min(l.Loading()*l.Loading(), most)
	loading := math.Sqrt(factor * share / (1 - share + factor*share))
	l.Share = float32(math.Log(loading / (1 - loading)))
	return l
}

// Memory is the process's correlation between two leads, the later of which has the link.
func (l Link) Memory(earlier, later int) float64 { return math.Exp(l.logMemory(earlier, later)) }

func (l Link) logMemory(earlier, later int) float64 {
	return -math.Exp(float64(min(l.Fading, 10))) * math.Log(float64(later)/float64(earlier)) / 2
}

// Scored is a lead whose outcome is known.
type Scored struct {
	Link
	Ahead int
	Score float32
}

// LinkLoss is minus the log density of two leads' Gaussian copula, with its gradients by their links.
func LinkLoss(earlier, later Scored) (loss float32, byEarlier, byLater Link) {
	const most = 0.995
	first, second := earlier.Loading(), later.Loading()
	logMemory := later.logMemory(earlier.Ahead, later.Ahead)
	r := most * first * second * math.Exp(logMemory)
	x, y := float64(earlier.Score), float64(later.Score)
	rest := 1 - r*r
	form := r*r*(x*x+y*y) - 2*r*x*y
	byLog := r * (-r/rest + (r*(x*x+y*y)-x*y)/rest + r*form/(rest*rest))
	byEarlier.Share = float32(byLog * (1 - first))
	byLater = Link{Share: float32(byLog * (1 - second)), Fading: float32(byLog * logMemory)}
	return float32(math.Log(rest)/2 + form/(2*rest)), byEarlier, byLater
}
