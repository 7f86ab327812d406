package report

import (
	"encoding/hex"
	"strings"
	"testing"
)

// The expected bytes follow the grammar of the classic format in the NetCDF User's Guide.
func TestNetCDFLayout(t *testing.T) {
	var f netCDF
	f.variable("v", ncFloat, []int{f.dimension("dim", 2)}, []float32{1, -2})
	want := `43444601 00000000
		0000000a 00000001 00000003 64696d00 00000002
		00000000 00000000
		0000000b 00000001 00000001 76000000 00000001 00000000 00000000 00000000 00000005 00000008 00000050
		3f800000 c0000000`
	if got := hex.EncodeToString(f.bytes()); got != strings.Join(strings.Fields(want), "") {
		t.Errorf("got %s", got)
	}
}
