// All of Rushlight.
#pragma once

#include "rushlight/autograd.h"
#include "rushlight/classic.h"
#include "rushlight/error.h"
#include "rushlight/files.h"
#include "rushlight/nn/containers.h"
#include "rushlight/nn/init.h"
#include "rushlight/nn/layers.h"
#include "rushlight/nn/losses.h"
#include "rushlight/nn/utils.h"
#include "rushlight/op.h"
#include "rushlight/ops.h"
#include "rushlight/optim/lr_scheduler.h"
#include "rushlight/profile.h"
#include "rushlight/random.h"
#include "rushlight/runtime.h"
#include "rushlight/subscript.h"
