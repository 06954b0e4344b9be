import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinTask;
import java.util.concurrent.atomic.AtomicLong;

/** Prints the seconds that a case of tasks/harness.hpp takes on a ForkJoinPool. */
record Submit(long tasks, int submitters, int inFlight) {
  private static final Map<String, Submit> CASES =
      Map.of(
          "submit 1e6, then get", new Submit(1_000_000, 1, 1_000_000),
          "submit 1e6, 4 submitters", new Submit(1_000_000, 4, 250_000),
          "submit 1e6, 1000 at a time", new Submit(1_000_000, 1, 1000),
          "submit 1e4, 1 at a time", new Submit(10_000, 1, 1));

  private long submitShare(ForkJoinPool pool, long first) {
    List<ForkJoinTask<Long>> futures = new ArrayList<>(inFlight);
    long total = 0;
    for (long next = first; next < first + tasks / submitters; ) {
      for (int i = 0; i < inFlight; ++i) {
        long value = next++;
        futures.add(pool.submit(() -> 2 * value));
      }
      for (ForkJoinTask<Long> each : futures) {
        total += each.join();
      }
      futures.clear();
    }
    return total;
  }

  private boolean run(ForkJoinPool pool) throws InterruptedException {
    AtomicLong total = new AtomicLong();
    List<Thread> others = new ArrayList<>();
    for (int i = 1; i < submitters; ++i) {
      long first = i * (tasks / submitters);
      others.add(new Thread(() -> total.addAndGet(submitShare(pool, first))));
    }
    others.forEach(Thread::start);
    total.addAndGet(submitShare(pool, 0));
    for (Thread each : others) {
      each.join();
    }
    return total.get() == tasks * (tasks - 1);
  }

  public static void main(String[] arguments) throws Exception {
    ForkJoinPool pool = new ForkJoinPool(Integer.parseInt(arguments[0]));
    Timing.printMedian(() -> CASES.get(arguments[1]).run(pool));
  }
}
