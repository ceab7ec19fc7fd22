// What the batch model shares with the other models that train on examples.
#pragma once

#include "models/training/budget.hpp"
#include "models/training/example_count.hpp"
#include "models/training/kernels.hpp"
#include "models/training/memo.hpp"
#include "models/training/teacher.hpp"

namespace etasweep::batch {

using training::add_multiple;
using training::block;
using training::Budget;
using training::dense_gradient;
using training::dot;
using training::example_count;
using training::Memo;
using training::moments_of;
using training::padded;
using training::PaddedMatrix;
using training::reserve_in_huge_pages;
using training::rows_at_once;
using training::Teacher;
using training::TeacherKind;
using training::TeacherMoments;
using training::Vector;

}  // namespace etasweep::batch
