package source

import (
	"io"
	"testing"
	"testing/synctest"
	"time"
)

func TestADownloadIsBrokenOffOnlyBelowTheLeastSpeed(t *testing.T) {
	for bytesASecond, isWhole := range map[int]bool{1: false, 900: false, 1200: true} {
		synctest.Test(t, func(t *testing.T) {
			r, w := io.Pipe()
			go func() {
				for range 100 {
					if _, err := w.Write(make([]byte, bytesASecond)); err != nil {
						return
					}
					time.Sleep(time.Second)
				}
				_ = w.Close()
			}()
			content, err := io.ReadAll(paced(r))
			if (err == nil) != isWhole {
				t.Errorf("at %d bytes a second, %d came: %v", bytesASecond, len(content), err)
			}
			time.Sleep(time.Minute)
		})
	}
}
