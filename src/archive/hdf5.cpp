#include "archive/hdf5.hpp"

#include <hdf5.h>
#include <hdf5_hl.h>

#include <algorithm>
#include <functional>
#include <iterator>
#include <mutex>
#include <numeric>

#include "core/error.hpp"
#include "core/parameter.hpp"

namespace etasweep::h5 {
namespace {

// The library may have been built without a lock of its own, and workers read data files beside the master.
std::recursive_mutex library;

constexpr std::size_t chunk_elements = 32768;
constexpr std::size_t sparse_chunk_elements = 1024;

// Without H5dont_atexit, a file that could not be closed on a full disk crashes the process as it exits.
void prepare_library() {
  [[maybe_unused]] static const herr_t once = H5dont_atexit();
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);  // A setting of each thread, in a thread-safe build.
}

// The innermost entry of the error stack, cut down to the system's own words where it quotes them.
std::string last_error() {
  std::string text;
  const auto take_first = [](unsigned, const H5E_error2_t* entry, void* result) -> herr_t {
    if (entry->desc != nullptr) *static_cast<std::string*>(result) = entry->desc;
    return 1;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, take_first, &text);
  const std::string marker = "error message = '";
  if (const std::size_t at = text.find(marker); at != std::string::npos) {
    text.erase(0, at + marker.size());
    text.resize(std::min(text.find('\''), text.size()));
  }
  return text;
}

std::string name_of(hid_t id, ssize_t (*get_name)(hid_t, char*, std::size_t)) {
  std::string name(static_cast<std::size_t>(std::max<ssize_t>(get_name(id, nullptr, 0), 0)), '\0');
  get_name(id, name.data(), name.size() + 1);
  return name;
}

// `near` is the object that the call was about, and `member` the name within it, if any.
template <class Result>
Result checked(Result result, const char* action, hid_t near, const std::string& member = "") {
  if (result >= 0) return result;
  const std::string cause = last_error();
  std::string path = name_of(near, H5Iget_name);
  if (!member.empty()) path += (path == "/" ? "" : "/") + member;
  throw IoError(name_of(near, H5Fget_name) + ": cannot " + action + " " + path + ": " + cause);
}

Handle text_type() {
  Handle type(H5Tcopy(H5T_C_S1));
  H5Tset_size(type.id(), H5T_VARIABLE);
  H5Tset_cset(type.id(), H5T_CSET_UTF8);
  return type;
}

Handle stored_type(Type type) {
  if (type == Type::text) return text_type();
  const hid_t types[] = {H5T_IEEE_F64LE, H5T_STD_I64LE, H5T_STD_I32LE, H5T_STD_I8LE, H5T_STD_U8LE};
  return Handle(H5Tcopy(types[static_cast<int>(type)]));
}

Handle file_access() {
  prepare_library();
  Handle access(H5Pcreate(H5P_FILE_ACCESS));
  H5Pset_file_locking(access.id(), false, true);
  H5Pset_libver_bounds(access.id(), H5F_LIBVER_V110, H5F_LIBVER_V110);  // Its chunk indices have checksums.

  // Text lives in metadata, which would otherwise fill a cache that grows to many times 32 MB of memory.
  H5AC_cache_config_t cache{.version = H5AC__CURR_CACHE_CONFIG_VERSION};
  H5Pget_mdc_config(access.id(), &cache);
  cache.max_size = cache.initial_size;
  H5Pset_mdc_config(access.id(), &cache);

  // Rows are read and written in order, so each open dataset need keep only one chunk.
  constexpr std::size_t chunk_slots = 101;
  H5Pset_cache(access.id(), 0, chunk_slots, chunk_elements * sizeof(double), 1);
  return access;
}

// Members and attributes stay in their object's header. Where HDF5 1.10 keeps them in a heap of their own, it
// crashes on finding that damaged.
Handle creation_of(hid_t kind) {
  constexpr unsigned most = 65535;
  Handle creation(H5Pcreate(kind));
  H5Pset_obj_track_times(creation.id(), false);
  H5Pset_attr_phase_change(creation.id(), most, most);
  if (kind != H5P_DATASET_CREATE) H5Pset_link_phase_change(creation.id(), most, most);
  return creation;
}

// Whole rows where they are small, and parts of a row where they are not.
std::vector<hsize_t> chunk_shape(const Shape& shape, Packing packing) {
  std::vector<hsize_t> chunk(shape.size());
  std::size_t room = packing == Packing::dense ? chunk_elements : sparse_chunk_elements;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    const std::size_t pieces = (shape[axis] + room - 1) / room;
    chunk[axis] = (shape[axis] + pieces - 1) / pieces;
    room = std::max<std::size_t>(1, room / chunk[axis]);
  }
  if (packing == Packing::sparse) chunk.front() = 1;
  return chunk;
}

struct RowSpaces {
  Handle memory;
  Handle file;
};

RowSpaces select_rows(hid_t dataset, const Shape& shape, std::size_t first_row, std::size_t row_count) {
  if (first_row + row_count > shape.front()) {
    throw IoError(name_of(dataset, H5Fget_name) + ": " + name_of(dataset, H5Iget_name) + " has too few rows");
  }
  std::vector<hsize_t> start(shape.size());
  std::vector<hsize_t> count(shape.begin(), shape.end());
  start.front() = first_row;
  count.front() = row_count;
  const Handle file(H5Dget_space(dataset));
  H5Sselect_hyperslab(file.id(), H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr);
  return {Handle(H5Screate_simple(static_cast<int>(count.size()), count.data(), nullptr)), file};
}

std::optional<Handle> scalar_attribute(hid_t object, const std::string& name) {
  if (checked(H5Aexists(object, name.c_str()), "read", object, name) == 0) return std::nullopt;
  Handle attribute(checked(H5Aopen(object, name.c_str(), H5P_DEFAULT), "read", object, name));
  if (H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute.id())).id()) != 1) return std::nullopt;
  return attribute;
}

void write_attribute(hid_t object, const std::string& name, hid_t type, const void* value) {
  const Handle space(H5Screate(H5S_SCALAR));
  const Handle attribute(checked(H5Acreate2(object, name.c_str(), type, space.id(), H5P_DEFAULT, H5P_DEFAULT),
                                 "write", object, name));
  checked(H5Awrite(attribute.id(), type, value), "write", object, name);
}

std::string take_text(char* text) {
  std::string copy = text != nullptr ? text : "";
  H5free_memory(text);
  return copy;
}

}  // namespace

Handle::Handle(const Handle& other) : id_(other.id_) {
  const std::lock_guard lock(library);
  if (id_ >= 0) H5Iinc_ref(id_);
}

Handle& Handle::operator=(Handle other) noexcept {
  std::swap(id_, other.id_);
  return *this;
}

Handle::~Handle() {
  const std::lock_guard lock(library);
  if (id_ >= 0) H5Idec_ref(id_);
}

std::string Object::path() const {
  const std::lock_guard lock(library);
  return name_of(handle_.id(), H5Iget_name);
}

std::optional<std::string> Object::text_attribute(const std::string& name) const {
  const std::lock_guard lock(library);
  const std::optional<Handle> attribute = scalar_attribute(handle_.id(), name);
  if (!attribute) return std::nullopt;
  const Handle type(H5Aget_type(attribute->id()));
  if (H5Tis_variable_str(type.id()) <= 0) return std::nullopt;
  char* text = nullptr;
  checked(H5Aread(attribute->id(), type.id(), &text), "read", handle_.id(), name);
  return take_text(text);
}

std::optional<std::uint64_t> Object::integer_attribute(const std::string& name) const {
  const std::lock_guard lock(library);
  const std::optional<Handle> attribute = scalar_attribute(handle_.id(), name);
  if (!attribute) return std::nullopt;
  std::uint64_t number = 0;
  checked(H5Aread(attribute->id(), H5T_NATIVE_UINT64, &number), "read", handle_.id(), name);
  return number;
}

void Object::set_attribute(const std::string& name, const std::string& text) const {
  const std::lock_guard lock(library);
  const char* characters = text.c_str();
  write_attribute(handle_.id(), name, text_type().id(), &characters);
}

void Object::set_attribute(const std::string& name, std::uint64_t number) const {
  const std::lock_guard lock(library);
  write_attribute(handle_.id(), name, H5T_NATIVE_UINT64, &number);
}

Dataset::Dataset(const Handle& handle) : Object(handle) {
  const std::lock_guard lock(library);
  const Handle space(checked(H5Dget_space(handle.id()), "read", handle.id()));
  hsize_t extents[H5S_MAX_RANK] = {1};
  const int rank = checked(H5Sget_simple_extent_dims(space.id(), extents, nullptr), "read", handle.id());
  shape_.assign(extents, extents + std::max(rank, 1));
}

std::size_t Dataset::row_size() const {
  return std::accumulate(shape_.begin() + 1, shape_.end(), std::size_t{1}, std::multiplies<>());
}

bool Dataset::is_text() const {
  const std::lock_guard lock(library);
  return H5Tget_class(Handle(H5Dget_type(handle_.id())).id()) == H5T_STRING;
}

Dataset Dataset::narrowed(std::size_t width) const {
  Dataset view = *this;
  if (shape_.size() > 1) view.shape_[1] = std::min(shape_[1], width);
  return view;
}

void Dataset::read_rows(std::int64_t type, std::size_t first_row, std::size_t row_count, void* data) const {
  const std::lock_guard lock(library);
  if (row_count * row_size() == 0) return;
  const hid_t id = handle_.id();
  const RowSpaces spaces = select_rows(id, shape_, first_row, row_count);
  checked(H5Dread(id, type, spaces.memory.id(), spaces.file.id(), H5P_DEFAULT, data), "read", id);
}

void Dataset::write_rows(std::int64_t type, std::size_t first_row, std::size_t row_count,
                         const void* data) const {
  const std::lock_guard lock(library);
  if (row_count == 0) return;
  const hid_t id = handle_.id();
  const RowSpaces spaces = select_rows(id, shape_, first_row, row_count);
  checked(H5Dwrite(id, type, spaces.memory.id(), spaces.file.id(), H5P_DEFAULT, data), "write", id);
}

std::vector<double> Dataset::numbers(std::size_t first_row, std::size_t row_count) const {
  std::vector<double> values(row_count * row_size());
  read_rows(H5T_NATIVE_DOUBLE, first_row, row_count, values.data());
  return values;
}

std::vector<std::string> Dataset::texts(std::size_t first_row, std::size_t row_count) const {
  const std::lock_guard lock(library);
  std::vector<char*> pointers(row_count * row_size());
  read_rows(text_type().id(), first_row, row_count, pointers.data());
  std::vector<std::string> values(pointers.size());
  std::transform(pointers.begin(), pointers.end(), values.begin(), take_text);
  return values;
}

std::string Dataset::bytes() const {
  std::string values(rows() * row_size(), '\0');
  read_rows(H5T_NATIVE_UINT8, 0, rows(), values.data());
  return values;
}

void Dataset::write(std::size_t first_row, std::span<const double> numbers) const {
  if (!numbers.empty()) write_rows(H5T_NATIVE_DOUBLE, first_row, numbers.size() / row_size(), numbers.data());
}

void Dataset::write(std::size_t first_row, const std::vector<std::string>& texts) const {
  const std::lock_guard lock(library);
  std::vector<const char*> pointers(texts.size());
  std::transform(texts.begin(), texts.end(), pointers.begin(), std::mem_fn(&std::string::c_str));
  write_rows(text_type().id(), first_row, texts.size(), pointers.data());
}

void Dataset::write_bytes(const std::string& bytes) const {
  write_rows(H5T_NATIVE_UINT8, 0, bytes.size(), bytes.data());
}

void Dataset::make_scale(const std::string& name) const {
  const std::lock_guard lock(library);
  checked(H5DSset_scale(handle_.id(), name.c_str()), "write", handle_.id());
}

void Dataset::attach_scale(unsigned axis, const Dataset& scale) const {
  const std::lock_guard lock(library);
  checked(H5DSattach_scale(handle_.id(), scale.handle_.id(), axis), "write", handle_.id());
}

std::vector<std::string> Group::members() const {
  const std::lock_guard lock(library);
  std::vector<std::string> names;
  const auto collect = [](hid_t, const char* name, const H5L_info_t*, void* result) -> herr_t {
    static_cast<std::vector<std::string>*>(result)->emplace_back(name);
    return 0;
  };
  checked(H5Literate(handle_.id(), H5_INDEX_NAME, H5_ITER_INC, nullptr, collect, &names), "read",
          handle_.id());
  return names;
}

bool Group::has(const std::string& name) const {
  const std::lock_guard lock(library);
  return checked(H5Lexists(handle_.id(), name.c_str(), H5P_DEFAULT), "read", handle_.id(), name) > 0;
}

bool Group::has_group(const std::string& name) const {
  const std::lock_guard lock(library);
  if (!has(name)) return false;
  const Handle member(checked(H5Oopen(handle_.id(), name.c_str(), H5P_DEFAULT), "read", handle_.id(), name));
  return H5Iget_type(member.id()) == H5I_GROUP;
}

Group Group::group(const std::string& name) const {
  const std::lock_guard lock(library);
  return Group(
      Handle(checked(H5Gopen2(handle_.id(), name.c_str(), H5P_DEFAULT), "read", handle_.id(), name)));
}

Dataset Group::dataset(const std::string& name) const {
  const std::lock_guard lock(library);
  const hid_t id = handle_.id();
  return Dataset(Handle(checked(H5Dopen2(id, name.c_str(), H5P_DEFAULT), "read", id, name)));
}

Group Group::create_group(const std::string& name) const {
  const std::lock_guard lock(library);
  const Handle link(H5Pcreate(H5P_LINK_CREATE));
  H5Pset_char_encoding(link.id(), H5T_CSET_UTF8);
  const Handle creation = creation_of(H5P_GROUP_CREATE);
  const hid_t id = handle_.id();
  return Group(Handle(
      checked(H5Gcreate2(id, name.c_str(), link.id(), creation.id(), H5P_DEFAULT), "write", id, name)));
}

Dataset Group::create_dataset(const std::string& name, Type type, const Shape& shape, Packing packing) const {
  const std::lock_guard lock(library);
  const std::vector<hsize_t> extents(shape.begin(), shape.end());
  const int rank = static_cast<int>(shape.size());
  const bool chunked = type != Type::text && std::find(shape.begin(), shape.end(), 0) == shape.end();
  const bool sparse = chunked && packing == Packing::sparse;
  // Only with unlimited axes does the index leave out the chunks that were never written.
  const std::vector<hsize_t> unlimited(shape.size(), H5S_UNLIMITED);
  const Handle space(H5Screate_simple(rank, extents.data(), sparse ? unlimited.data() : nullptr));
  const Handle creation = creation_of(H5P_DATASET_CREATE);
  if (chunked) {
    H5Pset_chunk(creation.id(), rank, chunk_shape(shape, packing).data());
    // Level 0 only adds zlib's frame and checksum. HDF5's Fletcher-32 is slower, and passes a chunk of zeros.
    H5Pset_deflate(creation.id(), sparse ? 1 : 0);
  }
  if (type == Type::float64) H5Pset_fill_value(creation.id(), H5T_NATIVE_DOUBLE, &not_a_number);
  const Handle stored = stored_type(type);
  const hid_t dataset = H5Dcreate2(handle_.id(), name.c_str(), stored.id(), space.id(), H5P_DEFAULT,
                                   creation.id(), H5P_DEFAULT);
  return Dataset(Handle(checked(dataset, "write", handle_.id(), name)));
}

std::vector<ByteRange> Group::unchecked_ranges() const {
  const std::lock_guard lock(library);
  std::vector<ByteRange> ranges;
  for (const std::string& name : members()) {
    const hid_t id = handle_.id();
    const Handle member(checked(H5Oopen(id, name.c_str(), H5P_DEFAULT), "read", id, name));
    if (H5Iget_type(member.id()) == H5I_GROUP) {
      std::ranges::copy(Group(member).unchecked_ranges(), std::back_inserter(ranges));
    } else if (const haddr_t offset = H5Dget_offset(member.id()); offset != HADDR_UNDEF) {
      ranges.push_back({offset, H5Dget_storage_size(member.id())});
    }
  }
  return ranges;
}

File File::open(const std::string& path) {
  const std::lock_guard lock(library);
  const Handle access = file_access();
  const hid_t id = H5Fopen(path.c_str(), H5F_ACC_RDONLY, access.id());
  if (id < 0) throw IoError(last_error());
  return File(Handle(id));
}

File File::create(const std::string& path) {
  const std::lock_guard lock(library);
  const Handle access = file_access();
  const hid_t id = H5Fcreate(path.c_str(), H5F_ACC_EXCL, creation_of(H5P_FILE_CREATE).id(), access.id());
  if (id < 0) throw IoError("cannot create " + path + ": " + last_error());
  return File(Handle(id));
}

void File::flush() const {
  const std::lock_guard lock(library);
  checked(H5Fflush(handle_.id(), H5F_SCOPE_GLOBAL), "write", handle_.id());
}

}  // namespace etasweep::h5
