"""Lets a Dataset with a matrix among its attributes be saved, although netCDF has no such attributes."""

from typing import Any

import numpy as np
import xarray as xr

from .study import Dataset


def _matrices(data: Dataset) -> list[str]:
    return [name for name, value in data.attrs.items() if np.ndim(value) == 2]


class _WithMatrices(xr.Dataset):  # type: ignore[no-untyped-call]
    __slots__ = ()

    def to_netcdf(self, *args: Any, **kwargs: Any) -> Any:
        """As `xarray.Dataset.to_netcdf`, but each matrix among the attributes is saved as a variable."""
        plain = xr.Dataset(self.data_vars, self.coords, self.attrs)
        for name in _matrices(self):
            plain[name] = (f"{name}_row", f"{name}_column"), plain.attrs.pop(name)
        return plain.to_netcdf(*args, **kwargs)


def savable(data: Dataset) -> Dataset:
    return _WithMatrices(data.data_vars, data.coords, data.attrs) if _matrices(data) else data
