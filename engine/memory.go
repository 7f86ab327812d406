package engine

import "context"

// Memory is a report.Archive that keeps a job's steps in memory. The zero value is empty.
type Memory struct {
	checkpoint []byte
	results    []map[string][]byte
}

// Advance takes the job's next step and keeps it.
func (m *Memory) Advance(ctx context.Context, job *Job, emit func(Event)) error {
	step, err := job.Step(ctx, m.checkpoint, emit)
	if err == nil {
		m.checkpoint, m.results = step.Checkpoint, append(m.results, step.Results)
	}
	return err
}

// Episode implements report.Archive.
func (m *Memory) Episode() int { return len(m.results) }

// Checkpoint implements report.Archive.
func (m *Memory) Checkpoint() ([]byte, error) { return m.checkpoint, nil }

// Results implements report.Archive.
func (m *Memory) Results(part string, first, last int, visit func([]byte) error) error {
	for episode := max(first, 1); episode <= min(last, m.Episode()); episode++ {
		if err := visit(m.results[episode-1][part]); err != nil {
			return err
		}
	}
	return nil
}
