package admission

import (
	"bytes"
	"io"
	"os"

	"github.com/prequel/prequel/engine/fault"
)

// Draft is an answer that is being written. A small one stays in memory, and so can be given on a full disk too.
type Draft struct {
	ContentType string

	held bytes.Buffer
	// file has the first bytes, if they have outgrown held.
	file    *os.File
	spilled int64
}

func (d *Draft) Write(content []byte) (int, error) {
	const mostHeld = 1 << 20
	d.held.Write(content)
	if d.held.Len() < mostHeld {
		return len(content), nil
	}
	return len(content), d.spill()
}

func (d *Draft) spill() (err error) {
	if d.file == nil {
		d.file, err = os.CreateTemp("", "prequel-answer")
		if err == nil {
			_ = os.Remove(d.file.Name()) // The open file stays, and not even a crash leaves it behind.
		}
	}
	if err == nil {
		_, err = d.file.WriteAt(d.held.Bytes(), d.spilled)
	}
	if err != nil {
		return fault.New(fault.NoSpace, "the answer is large, and the server's temporary folder is full or cannot "+
			"be written; free some space, or set TMPDIR")
	}
	d.spilled += int64(d.held.Len())
	d.held.Reset()
	return nil
}

// Restart discards what has been written.
func (d *Draft) Restart() {
	d.held.Reset()
	d.spilled = 0
}

// reader is for a draft that is finished. There may be several at once.
func (d *Draft) reader() (content io.Reader, size int64) {
	content = bytes.NewReader(d.held.Bytes())
	if d.spilled > 0 {
		content = io.MultiReader(io.NewSectionReader(d.file, 0, d.spilled), content)
	}
	return content, d.spilled + int64(d.held.Len())
}

func (d *Draft) discard() {
	if d.file != nil {
		_ = d.file.Close() // Nothing in it is wanted.
	}
}
