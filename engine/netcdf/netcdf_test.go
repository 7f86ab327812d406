package netcdf

import (
	"encoding/hex"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	. "github.com/prequel/prequel/internal/fixture"
)

// The expected bytes follow the grammar of the classic format in the NetCDF User's Guide.
func TestWrittenLayout(t *testing.T) {
	var f Writer
	f.Variable("v", []int{f.Dimension("dim", 2)}, []float32{1, -2})
	want := `43444601 00000000
		0000000a 00000001 00000003 64696d00 00000002
		00000000 00000000
		0000000b 00000001 00000001 76000000 00000001 00000000 00000000 00000000 00000005 00000008 00000050
		3f800000 c0000000`
	if got := hex.EncodeToString(f.Bytes()); got != strings.Join(strings.Fields(want), "") {
		t.Errorf("got %s", got)
	}
}

// records has three variables that take turns along the record dimension, two of them padded.
const records = `dimensions: time = UNLIMITED; x = 3;
variables: short packed(time, x); packed:scale_factor = 0.5; packed:add_offset = 100.; packed:_FillValue = -32767s;
	byte wraps(time); wraps:_Unsigned = "true"; float plain(time); plain:missing_value = 1.e20; double fixed(x);
data: packed = 1, -2, _, 4, 5, 6; wraps = -1, 3; plain = 1.e20, 2.5; fixed = 7, _, 9;`

func TestEveryFormatReadsAsUnidataWritesIt(t *testing.T) {
	for _, kind := range []string{"nc3", "nc6", "nc5", "nc4", "nc7"} {
		file := NetCDF(t, kind, records)
		v := Must(Read(file, 1000))
		got := fmt.Sprint(v[0].At(0, 0), v[0].At(0, 1), v[0].At(0, 2), v[0].At(1, 2), v[1].Values(), v[2].Values(),
			v[3].Values())
		if want := "100.5 99 NaN 103 [255 3] [NaN 2.5] [7 NaN 9]"; got != want {
			t.Errorf("%s gave %s", kind, got)
		}
		if _, err := Read(file[:len(file)-8], 1000); err == nil {
			t.Errorf("%s, cut short, was read", kind)
		}
	}
}

func TestConversionSaysWhyItCannotGoOn(t *testing.T) {
	expect := func(file []byte, want string) {
		t.Helper()
		if _, err := Read(file, 1<<20); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	file := NetCDF(t, "nc4", records)
	expect(file[:200], "could not read")
	expect(NetCDF(t, "nc4", `dimensions: x = 100000; variables: float v(x, x); v:_ChunkSizes = 10, 10;`),
		"expands to more")
	// Its variable z is stored outside it, in a file that it names: /dev/zero.
	elsewhere := Must(os.ReadFile("testdata/external.nc"))
	Check(exec.CommandContext(t.Context(), "nccopy", "-k", "cdf5", "testdata/external.nc",
		t.TempDir()+"/copy.nc").Run())
	expect(elsewhere, "could not read")
	t.Setenv("PATH", t.TempDir())
	expect(file, "apt install netcdf-bin")
}

// The dates are those that cftime gives.
func TestCalendars(t *testing.T) {
	for _, c := range []struct {
		units, calendar string
		value           float64
		want            string
	}{
		{"hours since 1900-01-01 00:00:00.0", "gregorian", 1051902, "2020-1-1 6h0m0s"},
		{"hours since 1-1-1 00:00:0.0", "", 17067420, "1948-1-15 12h0m0s"},
		{"days since 1-1-1", "proleptic_gregorian", 711142.5, "1948-1-17 12h0m0s"},
		{"days since 2000-01-01", "noleap", 424, "2001-3-1 0s"},
		{"days since 2000-01-01", "360_day", 419, "2001-2-30 0s"},
		{"days since 2000-01-01", "julian", 60, "2000-3-1 0s"},
		{"days since 2001-01-01", "all_leap", 59, "2001-2-29 0s"},
		{"seconds since 1970-01-01T00:00:00Z", "standard", -1, "1969-12-31 23h59m59s"},
		{"minutes since 2020-03-01 00:30 +01:00", "standard", 0, "2020-2-29 23h30m0s"},
	} {
		var f Writer
		f.Coordinate("time", []float64{c.value}, "units", c.units, "calendar", c.calendar)
		m := Must(Must(Parse(f.Bytes()))[0].Moments())[0]
		if got := fmt.Sprintf("%d-%d-%d %v", m.Year, m.Month, m.Day, m.Clock); got != c.want {
			t.Errorf("%v gave %s", c, got)
		}
	}
}
