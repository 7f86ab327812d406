package events

// pooling is a weighted mean of one step's sightings. Its weights owe nothing to their values, which would bias it.
type pooling struct{ weight, sum, variance float64 }

func (p pooling) measured() tally { return tally{p.sum / p.weight, p.weight * p.weight / p.variance} }

// pool brings the events, their families and the items up to the end of a step.
func (p *pass) pool(step int) {
	if len(p.sightings) == 0 {
		return
	}
	states := map[*family]familyState{}
	for _, e := range p.poolSightings(step) {
		before := e.history.before(step)
		if before.occasions == 0 {
			e.family.seen = append(e.family.seen, e)
		}
		e.history.set(step, before.with(p.pools[e].measured()))
		states[e.family] = e.family.history.before(step)
	}
	for f, state := range states {
		states[f] = f.refit(state, step+1)
	}
	if p.isPanel {
		p.setApart(states, step)
	}
	for f, state := range states {
		f.history.set(step, state)
	}
}

// poolSightings fills the pools, and returns their events in an order that is always the same.
func (p *pass) poolSightings(step int) (events []*event) {
	clear(p.pools)
	for _, s := range p.sightings {
		size := s.event.sizeOf(s.event.history.before(step).mean)
		between := size * size * s.event.family.history.before(step).between()
		weight := 1 / (s.variance + between)
		pool, isPooled := p.pools[s.event]
		if !isPooled {
			events = append(events, s.event)
		}
		pool.weight += weight
		pool.sum += weight * s.mean
		pool.variance += weight * weight * (s.doubt*s.variance + between)
		p.pools[s.event] = pool
	}
	return events
}

// setApart takes in how far the sightings lie from their pools: for the families, the kinds, and then the items.
func (p *pass) setApart(states map[*family]familyState, step int) {
	const leastVariance = 1e-4
	for i := range p.sightings {
		s, state := &p.sightings[i], states[p.sightings[i].event.family]
		pooled := s.event.history.before(step + 1).mean
		size := s.event.sizeOf(pooled)
		s.belief = belief{(s.mean - pooled) / size, s.variance / (size * size)}
		expected := s.variance + state.between() + leastVariance
		weight := 1 / (expected * expected)
		state.apart.weight += weight
		state.apart.mean += weight / state.apart.weight * (s.mean*s.mean - s.doubt*s.variance - state.apart.mean)
		states[s.event.family] = state
		s.variance = s.doubt*s.variance + state.between()/4
		if kind := p.items[s.series].kind; kind != nil {
			kind.add(s.event, step, s.mean, 1/s.variance)
		}
	}
	for _, s := range p.sightings {
		it := &p.items[s.series]
		kind := it.kind.of(s.event, s.event.history.before(step+1).mean, step+1)
		it.own.add(s.event, step, s.mean-kind.mean, 1/s.variance)
	}
}
