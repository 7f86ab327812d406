"""Writes files with pandas, xarray and XlsxWriter into the working folder.

Beside each NAME.parquet, NAME.nc or NAME.json goes NAME.csv, with the same table as the library has it.
"""

import numpy as np
import pandas as pd
import xarray as xr
import xlsxwriter

ROWS = 30
values = np.arange(ROWS) * 1.25 + 0.5


def parquet(name, frame, plain=lambda frame: frame):
    frame.to_parquet(f"{name}.parquet")
    plain(pd.read_parquet(f"{name}.parquet")).to_csv(f"{name}.csv", index=False)


for name, zone in {"offset": "+09:00", "eastern": "US/Eastern", "cet": "CET", "utc": "UTC"}.items():
    times = pd.date_range("2024-03-08", periods=ROWS, freq="D", tz=zone)
    parquet(name, pd.DataFrame({"time": times, "Europe/Paris": values}))

days = pd.date_range("2024-01-01", periods=ROWS)
hours = pd.date_range("2024-01-01", periods=ROWS, freq="h")
parquet("clock", pd.DataFrame({"date": hours.date, "time": hours.time, "y": values}))
parquet("half", pd.DataFrame({"date": days, "y": values.astype("float16")}))
parquet("index", pd.DataFrame({"y": values}, index=days), lambda frame: frame.reset_index())
parquet("filtered", pd.DataFrame({"date": days, "y": values}, index=values.astype(int) ** 2))
parquet(
    "durations",
    pd.DataFrame({"date": days, "wait": pd.to_timedelta(values, unit="min")}),
    lambda frame: frame.assign(wait=frame.wait.dt.total_seconds()),
)
for frequency in "D", "W", "M", "Q", "Y", "h":
    parquet(
        f"periods_{frequency}",
        pd.DataFrame({"period": pd.period_range("2001-01-01", periods=ROWS, freq=frequency), "y": values}),
        lambda frame: frame.assign(period=frame.period.dt.start_time),
    )

frame = pd.DataFrame({"y": values, "z": np.where(values < 9, np.nan, -values)}, index=days.rename("date"))
for orient in "columns", "index", "split", "table", "records", "lines":
    kept = frame.reset_index() if orient in ("records", "lines") else frame
    kept.to_json(f"{orient}_.json", orient=orient.replace("lines", "records"), lines=orient == "lines", date_format="iso")
    frame.to_csv(f"{orient}_.csv")

pd.DataFrame({"y": np.zeros(6_000_000, "int8")}).to_parquet("expands.pq", row_group_size=100_000)


def netcdf(name, variable, units="K", **encoding):
    field = np.arange(ROWS * 6.0).reshape(ROWS, 2, 3)
    field[3, 1, 1] = np.nan
    axes = {"time": days, "lat": [10.0, 20.0], "lon": [0.0, 5.0, 10.0]}
    grid = xr.Dataset({variable: (tuple(axes), field, {"units": units})}, axes)
    grid.to_netcdf(f"{name}.nc", encoding={variable: encoding})
    xr.load_dataset(f"{name}.nc").to_dataframe().to_csv(f"{name}.csv")


netcdf("digit_first", "2t")
netcdf("dotted", "pm2.5", zlib=True)
netcdf("string_attribute", "tas", units="°C")
netcdf("packed", "tas", dtype="int16", scale_factor=0.5, _FillValue=-32767)

with xlsxwriter.Workbook("uncalculated.xlsx") as book:
    sheet = book.add_worksheet()
    sheet.write_row(0, 0, ["t", "a", "twice"])
    for row in range(1, ROWS):
        sheet.write_row(row, 0, [row, row * row, f"=2*B{row + 1}"])
