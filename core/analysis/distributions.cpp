#include "analysis/distributions.hpp"

#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>

namespace hwlimits {
namespace {

using InDoubles = boost::math::policies::policy<boost::math::policies::promote_double<false>>;

}  // namespace

double student_t_95(std::size_t degrees) {
  return quantile(boost::math::students_t_distribution<double, InDoubles>(static_cast<double>(degrees)), 0.975);
}

double sigmas_for_tail(double share) {
  return -quantile(boost::math::normal_distribution<double, InDoubles>(), share);
}

}  // namespace hwlimits
