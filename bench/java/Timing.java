import java.util.Arrays;
import java.util.concurrent.Callable;

/** Times work that checks its own answer, once the JIT has warmed up. */
final class Timing {
  private static final int WARM_UP_RUNS = 10;
  private static final int TIMED_RUNS = 9;

  private Timing() { }

  static void printMedian(Callable<Boolean> work) throws Exception {
    double[] seconds = new double[WARM_UP_RUNS + TIMED_RUNS];
    for (int run = 0; run < seconds.length; ++run) {
      long start = System.nanoTime();
      if (!work.call()) {
        throw new IllegalStateException("wrong answer");
      }
      seconds[run] = (System.nanoTime() - start) / 1e9;
    }
    Arrays.sort(seconds, WARM_UP_RUNS, seconds.length);
    System.out.println(seconds[WARM_UP_RUNS + TIMED_RUNS / 2]);
  }
}
