package netcdf

import (
	"encoding/binary"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// outline is what ncdump prints of a file's header, but for its groups and all that holds no numbers.
type outline struct {
	variables []*Variable
	// hasStrings says that some attribute has NetCDF-4's own type for text, as xarray gives one that is not ASCII.
	hasStrings bool
}

// namePattern matches a name as ncdump writes it, with a backslash before any character that is special.
const namePattern = `((?:\\[^,/]|[^\s\\(),:])+)`

var (
	dimensionLine = regexp.MustCompile(`(?m)^\t` + namePattern + ` = (?:UNLIMITED ; // \()?(\d+)`)
	variableLine  = regexp.MustCompile(`(?m)^\t(\w+) ` + namePattern + `(?:\((.*)\))? ;$`)
	attributeLine = regexp.MustCompile(`(?m)^\t\t(?:string )?` + namePattern + `:(\w+) = (.*) ;$`)
	valuesLine    = regexp.MustCompile(`^\s*` + namePattern + ` =`)
	escape        = regexp.MustCompile(`\\(.)`)

	typesByName = map[string]int{
		"byte": byteType, "ubyte": ubyteType, "short": shortType, "ushort": ushortType, "int": intType,
		"uint": uintType, "int64": int64Type, "uint64": uint64Type, "float": floatType, "double": doubleType,
	}
)

func unescaped(name string) string { return escape.ReplaceAllString(name, "$1") }

func readOutline(header string) (o outline) {
	header, _, _ = strings.Cut(header, "\ngroup: ")
	o.hasStrings = strings.Contains(header, "\n\t\tstring ")
	lengths := map[string]int{}
	for _, line := range dimensionLine.FindAllStringSubmatch(header, -1) {
		lengths[line[1]], _ = strconv.Atoi(line[2]) // One that is too large gives the largest.
	}
	for _, line := range variableLine.FindAllStringSubmatch(header, -1) {
		v := &Variable{
			Name: unescaped(line[2]), kind: typesByName[line[1]],
			Texts: map[string]string{}, Numbers: map[string][]float64{},
		}
		for name := range strings.SplitSeq(line[3], ", ") {
			if name != "" {
				v.Dimensions = append(v.Dimensions, Dimension{unescaped(name), lengths[name]})
			}
		}
		if v.kind != 0 {
			o.variables = append(o.variables, v)
		}
	}
	for _, line := range attributeLine.FindAllStringSubmatch(header, -1) {
		if v := o.variable(line[1]); v != nil {
			v.setAttribute(line[2], line[3])
		}
	}
	return o
}

func (o outline) variable(escapedName string) *Variable {
	name := unescaped(escapedName)
	for _, v := range o.variables {
		if v.Name == name {
			return v
		}
	}
	return nil
}

func (v *Variable) setAttribute(name, value string) {
	if strings.HasPrefix(value, `"`) {
		v.Texts[name] = unescaped(strings.Trim(value, `"`))
		return
	}
	for text := range strings.SplitSeq(value, ", ") {
		number, _ := strconv.ParseFloat(strings.TrimRight(text, "bBsSfLU"), 64) // The letters give its type.
		if strings.HasSuffix(text, "f") {
			number = float64(float32(number))
		}
		v.Numbers[name] = append(v.Numbers[name], number)
	}
}

func (o outline) names() string {
	var names []string
	for _, v := range o.variables {
		names = append(names, v.Name)
	}
	return strings.Join(names, ",")
}

// bytes is what the values take in memory.
func (o outline) bytes() (total float64) {
	for _, v := range o.variables {
		size := float64(sizes[v.kind])
		if o.hasStrings {
			size = float64(sizes[doubleType])
		}
		for _, d := range v.Dimensions {
			size *= float64(d.Length)
		}
		total += size
	}
	return total
}

// readValues gives the variables those that ncdump has printed. It holds them all as doubles.
func (o outline) readValues(dump string) error {
	_, dump, _ = strings.Cut(dump, "\ndata:\n")
	for section := range strings.SplitSeq(dump, " ;\n") {
		line := valuesLine.FindStringSubmatch(section)
		if line == nil || o.variable(line[1]) == nil {
			continue
		}
		v := o.variable(line[1])
		isSeparator := func(r rune) bool { return strings.ContainsRune(" ,{}\n", r) }
		for text := range strings.FieldsFuncSeq(section[len(line[0]):], isSeparator) {
			number, err := strconv.ParseFloat(text, 64)
			if err != nil { // A fill value is printed as "_".
				number = math.NaN()
			}
			if v.kind == floatType {
				number = float64(float32(number))
			}
			v.data = binary.BigEndian.AppendUint64(v.data, math.Float64bits(number))
		}
	}
	for _, v := range o.variables {
		v.prepare()
		v.kind = doubleType
		v.strides = make([]int, len(v.Dimensions))
		size := sizes[doubleType]
		for d := len(v.strides) - 1; d >= 0; d-- {
			v.strides[d] = size
			size *= v.Dimensions[d].Length
		}
		if v.overruns() {
			return errDamaged
		}
	}
	return nil
}
