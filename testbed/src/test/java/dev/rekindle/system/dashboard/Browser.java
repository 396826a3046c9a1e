package dev.rekindle.system.dashboard;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.testbed.cluster.Chromium;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.openqa.selenium.By;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;

/** Headless Chromium, which can reach nothing but loopback. */
final class Browser implements AutoCloseable {
    final ChromeDriver driver;

    Browser() {
        ChromeOptions options = new ChromeOptions()
                .addArguments(
                        "--headless",
                        "--no-sandbox",
                        "--disable-dev-shm-usage",
                        "--no-proxy-server",
                        "--disable-background-networking",
                        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
        driver = Chromium.ofThisMachine()
                .map(chromium -> new ChromeDriver(
                        new ChromeDriverService.Builder()
                                .usingDriverExecutable(chromium.driver().toFile())
                                .build(),
                        options.setBinary(chromium.browser().toFile())))
                .orElseGet(() -> new ChromeDriver(options));
    }

    WebElement find(String css) {
        return driver.findElement(By.cssSelector(css));
    }

    /** In one step, since the page may be swapped between two. */
    String text() {
        return (String) driver.executeScript("return document.body?.innerText ?? ''");
    }

    Object evaluate(String expression) {
        return driver.executeScript("return " + expression);
    }

    /** Saves the page at both widths and in both themes for people to look at, and checks that none scrolls sideways. */
    void photograph(String name) throws IOException {
        Path folder = Files.createDirectories(Path.of("target", "screenshots"));
        for (int width : List.of(390, 1280)) {
            for (String theme : List.of("dark", "light")) {
                driver.executeCdpCommand(
                        "Emulation.setEmulatedMedia",
                        Map.of("features", List.of(Map.of("name", "prefers-color-scheme", "value", theme))));
                driver.executeCdpCommand(
                        "Emulation.setDeviceMetricsOverride",
                        Map.of(
                                "width",
                                width,
                                "height",
                                width < 500 ? 1500 : 950,
                                "deviceScaleFactor",
                                1,
                                "mobile",
                                false));
                Files.write(
                        folder.resolve("%s-%d-%s.png".formatted(name, width, theme)),
                        driver.getScreenshotAs(OutputType.BYTES));
                assertThat(evaluate("document.documentElement.scrollWidth <= innerWidth"))
                        .as("%s fits %d px", name, width)
                        .isEqualTo(true);
            }
        }
    }

    @Override
    public void close() {
        driver.quit();
    }
}
