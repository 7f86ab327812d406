package forecast

// dealing shares out a request's draws, which are then made in several ways. Each hand in turn takes a run of draws.
// A run is one draw, or all of one member's.
type dealing struct{ hands, run int }

// request asks for a hand's draws from the origin at i, and has another origin stand in for that.
func (d dealing) request(r Request, i int, at Origin, hand int) Request {
	draws := r.DrawsEach * len(r.Members)
	part := r
	part.Origins = []Origin{at}
	part.From = 0
	part.To = 1
	part.Key = r.Key.At(i).At(hand)
	part.DrawsEach = d.run
	part.FirstDraw += hand * draws / d.hands
	part.Members = nil
	for draw := hand * d.run; draw < draws; draw += d.hands * d.run {
		part.Members = append(part.Members, r.Members[draw/r.DrawsEach])
	}
	return part
}

// place puts a hand's draws among all the paths.
func (d dealing) place(all *Paths, drawn Paths, hand int) {
	all.Closed = append(all.Closed[:0], drawn.Closed...)
	for lead := range all.Leads {
		for target := range all.Targets {
			cell := all.Cell(lead, target)
			for k, v := range drawn.Cell(lead, target) {
				cell[(k/d.run*d.hands+hand)*d.run+k%d.run] = v
			}
		}
	}
}
