package kind

import (
	"encoding/json"

	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/internal/blob"
	"github.com/prequel/prequel/engine/rival"
)

// Attachment is what a job reads besides its dataset. Only its rivals can change once the job is made.
type Attachment struct {
	Simulations []ingest.Upload
	// Network is a trained job's NetworkFile.
	Network []byte
	Rivals  []rival.Forecast
}

// NetworkFile is the name under which a job gives what it has trained.
const NetworkFile = "network.json"

var attachmentFormat = blob.Format[storedAttachment]{Version: 2}

type storedAttachment struct {
	Simulations []storedUpload
	Network     []byte
	Rivals      []rival.StoredForecast
}

type storedUpload struct {
	File    []byte
	Options []byte // as JSON
}

// Encode returns the attachment as it is stored, or nil if it is empty.
func (a Attachment) Encode() ([]byte, error) {
	if a.Simulations == nil && a.Network == nil && a.Rivals == nil {
		return nil, nil
	}
	stored := storedAttachment{Network: a.Network, Rivals: blob.Each(a.Rivals, rival.StoreForecast)}
	for _, upload := range a.Simulations {
		options, err := json.Marshal(upload.Options)
		if err != nil {
			return nil, err
		}
		stored.Simulations = append(stored.Simulations, storedUpload{upload.File, options})
	}
	return attachmentFormat.Encode(stored)
}

// DecodeAttachment is the inverse of Encode.
func DecodeAttachment(data []byte) (Attachment, error) {
	if data == nil {
		return Attachment{}, nil
	}
	stored, err := attachmentFormat.Decode(data)
	if err != nil {
		return Attachment{}, err
	}
	a := Attachment{Network: stored.Network, Rivals: blob.Each(stored.Rivals, rival.RestoreForecast)}
	for _, s := range stored.Simulations {
		upload := ingest.Upload{File: s.File}
		if err := json.Unmarshal(s.Options, &upload.Options); err != nil {
			return Attachment{}, err
		}
		a.Simulations = append(a.Simulations, upload)
	}
	return a, nil
}
