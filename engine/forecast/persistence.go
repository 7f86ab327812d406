package forecast

// Persistence is the evidence on how much a path's leads share, as a weighted mean of what each episode has shown.
//
// A correlation of 0.05 between leads is too faint for the loss of a few of them to see, and yet it widens a total
// over two weeks by a third. So the totals in the backtest set it.
type Persistence struct{ Sum, Weight float64 }

// Factor is the value for a Mixture's Persistence. It is 1 with no evidence.
func (p Persistence) Factor() float64 {
	const priorWeight, least, most = 3, 0.05, 4
	return min(max((priorWeight+p.Sum)/(priorWeight+p.Weight), least), most)
}
