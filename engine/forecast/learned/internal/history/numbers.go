package history

import (
	"math"
	"unsafe"
)

// input is what the network reads. Each is made of float32s alone, so that its fields are the columns of a matrix.
// A change to any of them calls for new weights.
type input interface {
	OriginFeatures | LeadFeatures | Rules | Corrections
}

// The numbers of values in each input.
const (
	OriginWidth     = int(unsafe.Sizeof(OriginFeatures{}) / 4)
	LeadWidth       = int(unsafe.Sizeof(LeadFeatures{}) / 4)
	RuleCount       = int(unsafe.Sizeof(Rules{}) / 4)
	CorrectionCount = int(unsafe.Sizeof(Corrections{}) / 4)
)

// Numbers returns the fields of some inputs in order. It shares their memory.
func Numbers[T input](inputs []T) []float32 {
	return numbersFrom(unsafe.SliceData(inputs), len(inputs))
}

func numbersFrom[T input](first *T, count int) []float32 {
	return unsafe.Slice((*float32)(unsafe.Pointer(first)), count*int(unsafe.Sizeof(*first)/4))
}

// squash is a value in some unit. A large one grows only as its fourth root, and to a limit.
func squash(v, unit float64) float32 {
	const largest = 300
	x := clamp(v/unit, -largest, largest)
	return float32(math.Copysign(2.5*(math.Sqrt(math.Sqrt(1+2*math.Abs(x)))-1), x))
}

// logSize is the log of a size in some unit.
func logSize(size, unit float64) float32 { return float32(math.Log(clamp(size/unit, 0.01, 1000))) }

func logCount(count float64) float32 { return float32(math.Log(1+count) / 2) }

func flag(isSet bool) float32 {
	if isSet {
		return 1
	}
	return 0
}
