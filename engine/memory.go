package engine

import (
	"context"
	"fmt"

	"github.com/prequel/prequel/engine/kind"
	"github.com/prequel/prequel/engine/report"
)

// Memory is a report.Archive that keeps a job's steps in memory. The zero value is empty.
type Memory struct {
	episode    int
	checkpoint []byte // only the newest is kept
	results    []map[string][]byte
}

// Advance takes the job's next step and keeps it.
func (m *Memory) Advance(ctx context.Context, job *Job, emit func(kind.Event)) error {
	step, err := job.Step(ctx, m.checkpoint, emit)
	if err == nil {
		m.episode = step.Episode
		m.checkpoint = step.Checkpoint
		m.results = append(m.results, step.Results)
	}
	return err
}

// Episode implements report.Archive.
func (m *Memory) Episode() int { return m.episode }

// Kept implements report.Archive.
func (m *Memory) Kept() ([]int, error) { return []int{m.episode}, nil }

// Checkpoint implements report.Archive.
func (m *Memory) Checkpoint(episode int) ([]byte, error) {
	if episode != m.episode {
		return nil, fmt.Errorf("the checkpoint of episode %d is not kept", episode)
	}
	return m.checkpoint, nil
}

// Issues implements report.Archive. A job with no server issues nothing.
func (m *Memory) Issues() ([]report.Issue, error) { return nil, nil }

// Results implements report.Archive.
func (m *Memory) Results(part string, first, last int, visit func([]byte) error) error {
	for episode := max(first, 1); episode <= min(last, m.Episode()); episode++ {
		content, stored := m.results[episode-1][part]
		if !stored {
			continue
		}
		if err := visit(content); err != nil {
			return err
		}
	}
	return nil
}
