// The distributions of statistics.hpp. They stand apart because the library is slow to compile.
#include "analysis/statistics.hpp"

#include <boost/math/distributions/binomial.hpp>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>

namespace hwlimits {
namespace {

using InDoubles = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
using Normal = boost::math::normal_distribution<double, InDoubles>;

}  // namespace

double sigmas_for_tail(double share) { return -quantile(Normal(), share); }

double student_t_for_tail(double share, double degrees) {
  return -quantile(boost::math::students_t_distribution<double, InDoubles>(degrees), share);
}

double sigma_of_truncated_normal(double cut) {
  return std::sqrt(1 - 2 * cut * pdf(Normal(), cut) / (2 * cdf(Normal(), cut) - 1));
}

double binomial_tail(std::size_t hits, std::size_t trials, double chance) {
  if (hits == 0 || hits > trials) return hits == 0 ? 1 : 0;
  const boost::math::binomial_distribution<double, InDoubles> binomial(static_cast<double>(trials), chance);
  return cdf(complement(binomial, static_cast<double>(hits - 1)));
}

}  // namespace hwlimits
