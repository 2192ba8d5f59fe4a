import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;

/** Idle, for JDK 8: answers each line with "pong". */
public class OldIdle {
    public static void main(String[] args) throws IOException {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        System.out.println("ready");
        while (input.readLine() != null) System.out.println("pong");
    }
}
